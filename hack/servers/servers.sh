# The servers that ./run knows. Each has a function start_NAME, which calls serve and sets url.
on_loopback=(postgres pgbouncer mariadb mysql s3 minio azurite mongo mongo-alone neo4j amqp jms geode sftp kafka valkey)
on_node=(e2e-postgres e2e-s3 e2e-smtp e2e-otlp e2e-sftp)
mysqld=${MYSQLD:-$bin/mysql/bin/mysqld}

# fetch NAME downloads what is missing. PostgreSQL, PgBouncer, MariaDB, OpenSSH and socat come from the system's packages.
fetch() {
  case $1 in
  mysql) from_conda "$mysqld" mysql mysql-server ;;
  s3 | e2e-s3) from_conda weed seaweedfs seaweedfs ;;
  minio) from_conda minio minio minio-server ;;
  mongo*) from_conda mongod mongodb mongodb ;;
  amqp) from_conda "$bin/rabbitmq/bin/rabbitmq-server" rabbitmq rabbitmq-server=4.2 ;;
  jms) from_maven activemq ;;
  valkey) from_conda valkey-server valkey valkey-server ;;
  neo4j | geode | kafka) from_maven "$1" ;;
  azurite)
    command -v azurite-blob >/dev/null || npm install --silent --no-fund --no-audit --ignore-scripts --prefix "$bin/azurite" azurite@3.35.0
    ;;
  esac
}

# from_conda PROGRAM DIRECTORY PACKAGE
from_conda() { command -v "$1" >/dev/null || micromamba create -y -q -p "$bin/$2" -c conda-forge "$3" >/dev/null; }

from_maven() {
  ! cmp -s "$here/pom.xml" "$bin/$1/pom.xml" || return 0
  rm -rf "${bin:?}/$1"
  mvn --batch-mode --quiet --file "$here" --activate-profiles "$1" -DoutputDirectory="$bin/$1"
  cp "$here/pom.xml" "$bin/$1"
}

# A server listens on host. The words of node run a program in that host's network, and those of user as the directory's owner.
host=127.0.0.1 node='' user=''

# Some servers refuse to run as root.
unprivileged() {
  if ((EUID == 0)); then chown -R nobody "$dir"; user="setpriv --reuid=nobody --regid=$(id -g nobody) --clear-groups"; fi
}

start_postgres() {
  PATH=$PATH:$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1) # Debian keeps the server's programs off the PATH.
  echo "$password" >password && unprivileged
  [[ -d data ]] || $user initdb -D data -U postgres -A scram-sha-256 --pwfile password -E UTF8 --no-locale --no-sync >/dev/null
  echo "host all all all scram-sha-256" >>data/pg_hba.conf
  serve 'ready to accept connections' $node $user postgres -D data -h "$host" -p "$port" -k "$dir" -c max_connections=200 \
    -c max_prepared_transactions=10 -c wal_level=logical -c max_replication_slots=64 -c max_wal_senders=64
  url="postgres://postgres:$password@$host:$port/postgres?sslmode=disable"
}

# PgBouncer stands before PostgreSQL in transaction mode, and requires TLS.
start_pgbouncer() {
  [[ ${TRANCHE_TEST_POSTGRES:-} =~ ://([^:]+):([^@]+)@([^:/]+):([0-9]+)/ ]] ||
    fail "pgbouncer needs postgres, or a user, password, host and port in TRANCHE_TEST_POSTGRES"
  local server=("${BASH_REMATCH[@]}")
  echo "\"${server[1]}\" \"${server[2]}\"" >users
  cat >ini <<CONF
[databases]
* = host=${server[3]} port=${server[4]}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = $port
unix_socket_dir =
auth_type = scram-sha-256
auth_file = $dir/users
auth_user = ${server[1]}
pool_mode = transaction
server_round_robin = 1
server_idle_timeout = 1
client_tls_sslmode = require
client_tls_cert_file = $cert
client_tls_key_file = $key
CONF
  unprivileged
  serve 'process up' $user pgbouncer ini
  url=127.0.0.1:$port
}

# mysql_server COMMAND... has a lax mode and a zone that is not UTC, to show that Tranche depends on neither.
mysql_server() {
  serve 'ready for connections' "$@" --bind-address=127.0.0.1 --port="$port" --socket="$dir/socket" --init-file="$dir/init.sql" \
    --ssl-cert="$cert" --ssl-key="$key" --skip-name-resolve --innodb-flush-log-at-trx-commit=2 --sql-mode= --default-time-zone=+05:30
  url="mysql://admin:$password@127.0.0.1:$port/mysql"
}

start_mariadb() {
  local settings=(--no-defaults --datadir="$dir/data" --innodb-log-file-size=32M --innodb-flush-log-at-trx-commit=2)
  echo "GRANT ALL ON *.* TO admin@'%' IDENTIFIED BY '$password' WITH GRANT OPTION;" >init.sql && unprivileged
  [[ -d data ]] || $user mariadb-install-db "${settings[@]}" --skip-test-db >/dev/null
  mysql_server $user mariadbd "${settings[@]}" --character-set-server=utf8mb4 --debug-no-sync
}

start_mysql() {
  local settings=(--no-defaults --user="$(id -un)" --datadir="$dir/data" --innodb-doublewrite=OFF --innodb-flush-method=nosync
    --skip-log-bin --performance-schema=OFF)
  [[ -d data ]] || "$mysqld" "${settings[@]}" --initialize-insecure &>log || fail "MySQL did not initialize: $(tail -n 5 log)"
  printf '%s\n' "CREATE USER IF NOT EXISTS admin IDENTIFIED BY '$password';" "GRANT ALL ON *.* TO admin WITH GRANT OPTION;" \
    "DROP USER IF EXISTS root@localhost;" >init.sql
  mysql_server "$mysqld" "${settings[@]}" --mysqlx=OFF
}

# S3 is SeaweedFS.
start_s3() {
  local next=$port ports=()
  for service in s3 master volume filer; do ports+=("-$service.port=$((next++))" "-$service.port.grpc=$((next++))"); done
  cat >s3.json <<CONF
{"identities": [{"name": "tests", "actions": ["Admin", "Read", "List", "Write"],
  "credentials": [{"accessKey": "tranche-tests", "secretKey": "$password"}]}]}
CONF
  serve 'Start Seaweed S3 API Server' $node weed server -dir="$dir" -ip="$host" -ip.bind="$host" "${ports[@]}" \
    -s3 -s3.config="$dir/s3.json" -s3.port.iceberg=0 -s3.localSocket="$dir/s3.sock" -filer.localSocket="$dir/filer.sock" \
    -master.telemetry=false -master.peers=none -master.volumeSizeLimitMB=1024 -volume.max=100 -volume.minFreeSpace=0 \
    -volume.preStopSeconds=0
  url="http://tranche-tests:$password@$host:$port"
}

start_minio() {
  MINIO_UPDATE=off MINIO_CALLHOME_ENABLE=off MINIO_BROWSER=off MINIO_ROOT_USER=tester MINIO_ROOT_PASSWORD=$password \
    serve '^API:' minio server --address "127.0.0.1:$port" --certs-dir "$dir/certs" "$dir/data"
  url="http://tester:$password@127.0.0.1:$port"
}

# The password's 24 hexadecimal digits are valid base64, as a key must be.
start_azurite() {
  AZURITE_ACCOUNTS=tester:$password serve 'successfully listens' azurite-blob --blobHost 127.0.0.1 --blobPort "$port" --location "$dir" \
    --disableTelemetry --skipApiVersionCheck --silent
  url="http://tester:$password@127.0.0.1:$port"
}

java=(java -Xmx384m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData -Djava.net.preferIPv4Stack=true)

# The tests make the first user, and initiate the replica set.
mongo() {
  serve 'Waiting for connections' mongod --dbpath . --bind_ip 127.0.0.1 --port "$port" --nounixsocket --auth \
    --tlsMode requireTLS --tlsCertificateKeyFile "$root/both.pem" --tlsCAFile "$cert" --tlsAllowConnectionsWithoutCertificates \
    --wiredTigerCacheSizeGB 0.25 --setParameter diagnosticDataCollectionEnabled=false --quiet "$@"
  url="mongodb://tester:$password@127.0.0.1:$port/tests?tls=true&tlsCAFile=$cert"
}

start_mongo() {
  (umask 077 && echo "$password" >keyfile)
  mongo --replSet tests --keyFile keyfile
  url+="&replicaSet=tests"
}

start_mongo-alone() { mongo; }

start_neo4j() {
  cat >neo4j.conf <<CONF
server.default_listen_address=127.0.0.1
server.default_advertised_address=127.0.0.1
server.bolt.enabled=true
server.bolt.listen_address=127.0.0.1:$port
server.bolt.advertised_address=127.0.0.1:$port
server.bolt.tls_level=REQUIRED
server.bolt.telemetry.enabled=false
server.http.enabled=false
server.memory.pagecache.size=32m
dbms.usage_report.enabled=false
dbms.security.auth_enabled=true
dbms.security.auth_max_failed_attempts=0
dbms.ssl.policy.bolt.enabled=true
dbms.ssl.policy.bolt.base_directory=$root
dbms.ssl.policy.bolt.private_key=$key
dbms.ssl.policy.bolt.public_certificate=$cert
dbms.ssl.policy.bolt.client_auth=NONE
db.tx_log.preallocate=false
CONF
  local neo4j=("${java[@]}" "-Djava.io.tmpdir=$dir" -cp "$bin/neo4j/*")
  [[ -d data ]] ||
    NEO4J_HOME=$dir NEO4J_CONF=$dir "${neo4j[@]}" org.neo4j.cli.AdminTool dbms set-initial-password "$password" >/dev/null
  serve ' Started\.' "${neo4j[@]}" org.neo4j.server.CommunityEntryPoint --home-dir="$dir" --config-dir="$dir" --console-mode
  url="neo4j+s://neo4j:$password@127.0.0.1:$port?cacertfile=$cert"
}

# The node has a port mapper of its own, and neither is reachable from outside.
start_amqp() {
  cat >rabbitmq.conf <<CONF
listeners.tcp = none
listeners.ssl.default = 127.0.0.1:$port
ssl_options.certfile = $cert
ssl_options.keyfile = $key
default_user = tester
default_pass = $password
max_message_size = 1048576
log.console = true
distribution.listener.interface = 127.0.0.1
CONF
  export HOME=$dir ERL_EPMD_ADDRESS=127.0.0.1 ERL_EPMD_PORT=$((port + 1)) RABBITMQ_DIST_PORT=$((port + 2)) \
    RABBITMQ_NODENAME=tests@localhost RABBITMQ_CONFIG_FILE=$dir/rabbitmq.conf RABBITMQ_MNESIA_BASE=$dir/data RABBITMQ_LOG_BASE=$dir \
    RABBITMQ_ENABLED_PLUGINS_FILE=$dir/plugins RABBITMQ_ALLOW_INPUT=1 RABBITMQ_SERVER_START_ARGS=-noinput \
    RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS='+S 1 +sbwt none +sbwtdcpu none +sbwtdio none'
  PATH=$bin/rabbitmq/bin:$PATH
  epmd </dev/null &>/dev/null &
  echo $! >helper.pid
  serve 'Server startup complete' "$bin/rabbitmq/lib/rabbitmq/sbin/rabbitmq-server"
  url="amqps://tester:$password@127.0.0.1:$port?cacertfile=$cert"
}

start_jms() {
  serve '^ready' "${java[@]}" "-Djava.io.tmpdir=$dir" -cp "$bin/activemq/*" "-Djavax.net.ssl.keyStore=$root/store.p12" \
    "-Djavax.net.ssl.keyStorePassword=$password" "$here/Broker.java" "$port" "$password"
  url="amqps://tester:$password@127.0.0.1:$port?cacertfile=$cert"
}

start_geode() {
  local opens=(java.base/{java.lang,java.nio,sun.nio.ch,java.util} java.management/com.sun.jmx.remote.security
    jdk.management/com.sun.management.internal)
  opens=("${opens[@]/#/--add-opens=}")
  mkdir -p tools/Extensions
  cp "$bin"/geode/*.war tools/Extensions
  [[ -f Grid.class ]] || javac -proc:none -cp "$bin/geode/*" -d . "$here/Grid.java"
  GEODE_HOME=$dir serve '^ready' "${java[@]}" "-Djava.io.tmpdir=$dir" -Dgemfire.preAllocateDisk=false -DDEFAULT_MAX_OPLOG_SIZE=16 \
    "${opens[@]/%/=ALL-UNNAMED}" -cp ".:$bin/geode/*" Grid "$port" "$password" "$root/store.p12"
  url="https://tester:$password@127.0.0.1:$port"
}

# OpenSSH, whose later ports each deny more, as internal/testenv/sshd names them. The URL's directory is that of the
# files, and the keys lie beside it. Its one account is its own, by way of nss_wrapper, and none of the machine's.
start_sftp() {
  local denied='' next=$port more type
  for type in ed25519 rsa; do [[ -f host_$type ]] || ssh-keygen -q -t $type -b 2048 -N '' -f host_$type; done
  [[ -f client ]] || ssh-keygen -q -t ed25519 -N '' -f client
  mkdir -p files && echo "$password" >password && unprivileged
  echo "partner:$(openssl passwd -6 -in password):$($user id -u):$($user id -g)::$dir/files:/bin/false" >passwd
  echo "partner:x:$($user id -g):" >group
  cat >config <<CONF
HostKey $dir/host_ed25519
HostKey $dir/host_rsa
AuthorizedKeysFile $dir/client.pub
PidFile none
StrictModes no
KbdInteractiveAuthentication no
DisableForwarding yes
MaxStartups 200
Subsystem sftp internal-sftp
CONF
  printf "ListenAddress $host:%s\n" $(seq "$port" $((port + 4))) >>config
  for more in '' posix-rename,fsync rename,opendir,readdir stat,lstat hardlink; do
    denied+=${denied:+,}$more
    printf 'Match LocalPort %d\n  ForceCommand internal-sftp %s\n' $((next++)) "${denied:+-P $denied}" >>config
  done
  serve "listening on $host port $port\." $node $user env LD_PRELOAD=libnss_wrapper.so NSS_WRAPPER_PASSWD="$dir/passwd" \
    NSS_WRAPPER_GROUP="$dir/group" "$(command -v sshd)" -D -e -f "$dir/config"
  url="sftp://partner@$host:$port$dir/files"
}

# The cluster has one node, on this machine. Pods reach its servers at CLUSTER_NODE_IP, and the tests through Unix sockets.
enter_node() { host=${CLUSTER_NODE_IP:?the address at which pods reach their node} node=${TRANCHE_E2E_EXEC:-}; }

start_e2e-postgres() {
  enter_node
  start_postgres
  echo "TRANCHE_E2E_POSTGRES_LOCAL=postgres://postgres:$password@/postgres?host=$dir&port=$port" >>env
}

start_e2e-s3() {
  enter_node
  start_s3
  echo "TRANCHE_E2E_S3_LOCAL=$dir/s3.sock" >>env
}

# The tests are the mail server, and listen on the socket.
start_e2e-smtp() {
  enter_node
  serve 'listening on' $node socat -d -d "TCP-LISTEN:$port,bind=$host,reuseaddr,fork" "UNIX-CONNECT:$dir/smtp.sock"
  url="smtp://$host:$port"
  echo "TRANCHE_E2E_SMTP_LISTEN=$dir/smtp.sock" >>env
}

# The tests are the collector too.
start_e2e-otlp() {
  enter_node
  serve 'listening on' $node socat -d -d "TCP-LISTEN:$port,bind=$host,reuseaddr,fork" "UNIX-CONNECT:$dir/otlp.sock"
  url="http://$host:$port"
  echo "TRANCHE_E2E_OTLP_LISTEN=$dir/otlp.sock" >>env
}

# OpenSSH is on loopback. Pods reach it through the tests, which listen on the socket and so can hold an upload up.
start_e2e-sftp() {
  start_sftp
  mv pid helper.pid
  printf '%s\n' "TRANCHE_E2E_SFTP_LOCAL=$url" "TRANCHE_E2E_SFTP_LISTEN=$dir/sftp.sock" >>env
  enter_node
  serve 'N listening on' $node socat -d -d "TCP-LISTEN:$((port + 9)),bind=$host,reuseaddr,fork" "UNIX-CONNECT:$dir/sftp.sock"
  url=$host:$((port + 9))
}
