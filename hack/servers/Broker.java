import jakarta.jms.*;
import java.util.List;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.activemq.broker.*;
import org.apache.activemq.security.*;

/**
 * An ActiveMQ broker with AMQP on the given port, and a Java JMS client of it.
 * The client answers each message on the queue java.in with three on java.out.
 */
public class Broker {
  public static void main(String[] args) throws Exception {
    String password = args[1];
    var broker = new BrokerService();
    broker.setUseJmx(false);
    broker.setAdvisorySupport(false);
    broker.setPlugins(new BrokerPlugin[] {
      new SimpleAuthenticationPlugin(List.of(new AuthenticationUser("tester", password, "users")))
    });
    broker.addConnector("amqp+ssl://127.0.0.1:" + args[0] + "?transport.transformer=jms");
    broker.start();

    var connection = new ActiveMQConnectionFactory("vm://localhost?create=false").createConnection("tester", password);
    connection.start();
    var session = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
    var in = session.createConsumer(session.createQueue("java.in"));
    var out = session.createProducer(session.createQueue("java.out"));
    System.out.println("ready");
    while (true) {
      var got = (TextMessage) in.receive();
      var map = session.createMapMessage();
      map.setString("text", got.getText());
      map.setString("desk", got.getStringProperty("desk"));
      map.setBoolean("persistent", got.getJMSDeliveryMode() == DeliveryMode.PERSISTENT);
      var bytes = session.createBytesMessage();
      bytes.writeBytes(got.getText().getBytes("UTF-8"));
      for (var answer : List.of(map, session.createTextMessage(got.getText()), bytes)) {
        out.send(answer);
      }
    }
  }
}
