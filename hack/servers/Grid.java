import java.util.Properties;
import org.apache.geode.cache.*;
import org.apache.geode.security.AuthenticationFailedException;

/** A lone Geode member with the REST API on the given port, and the persistent region "items". */
public class Grid implements org.apache.geode.security.SecurityManager {
  private static String password;

  public static void main(String[] args) throws Exception {
    password = args[1];
    var cache = new CacheFactory()
        .set("mcast-port", "0").set("locators", "").set("bind-address", "127.0.0.1")
        .set("statistic-sampling-enabled", "false")
        .set("start-dev-rest-api", "true").set("http-service-bind-address", "127.0.0.1").set("http-service-port", args[0])
        .set("ssl-enabled-components", "web").set("ssl-keystore-type", "pkcs12").set("ssl-truststore-type", "pkcs12")
        .set("ssl-keystore", args[2]).set("ssl-keystore-password", password)
        .set("ssl-truststore", args[2]).set("ssl-truststore-password", password)
        .setSecurityManager(new Grid())
        .setPdxPersistent(true).setPdxReadSerialized(true)
        .create();
    cache.createRegionFactory(RegionShortcut.REPLICATE_PERSISTENT).create("items");
    System.out.println("ready");
    Thread.currentThread().join();
  }

  @Override
  public Object authenticate(Properties credentials) {
    if ("tester".equals(credentials.getProperty(USER_NAME)) && password.equals(credentials.getProperty(PASSWORD))) {
      return "tester";
    }
    throw new AuthenticationFailedException("wrong user or password");
  }
}
