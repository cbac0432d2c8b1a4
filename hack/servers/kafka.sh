# Kafka, for ./run. Its URL needs no login. That in TRANCHE_TEST_KAFKA_TLS logs in over TLS, by PLAIN or SCRAM, as
# tester, who may do anything. The user guest has the same password, and only the rights that a test gives it.
start_kafka() {
  local secure=$((port + 2)) kafka=("${java[@]}" "-Djava.io.tmpdir=$dir" -cp "$bin/kafka/*")
  cat >server.properties <<CONF
process.roles=broker,controller
node.id=1
controller.quorum.voters=1@127.0.0.1:$((port + 1))
controller.listener.names=CONTROLLER
listeners=PLAINTEXT://127.0.0.1:$port,CONTROLLER://127.0.0.1:$((port + 1)),SASL_SSL://127.0.0.1:$secure
advertised.listeners=PLAINTEXT://127.0.0.1:$port,SASL_SSL://127.0.0.1:$secure
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL
log.dirs=$dir/data
ssl.keystore.type=PKCS12
ssl.keystore.location=$root/store.p12
ssl.keystore.password=$password
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512
listener.name.sasl_ssl.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required \
  user_tester="$password" user_guest="$password";
listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
super.users=User:ANONYMOUS;User:tester
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=1
share.coordinator.state.topic.replication.factor=1
share.coordinator.state.topic.min.isr=1
group.initial.rebalance.delay.ms=0
# A restarted broker is let in once its last session has run out.
broker.heartbeat.interval.ms=500
broker.session.timeout.ms=4000
log.cleaner.dedupe.buffer.size=8388608
log.cleaner.backoff.ms=500
log.index.size.max.bytes=262144
CONF
  if [[ ! -d data ]]; then
    local users=() mechanism
    for mechanism in SCRAM-SHA-{256,512}; do users+=(--add-scram="$mechanism=[name="{tester,guest}",password=$password]"); done
    "${kafka[@]}" kafka.tools.StorageTool format -t MkU3OEVBNTcwNTJENDM2Qk -c server.properties "${users[@]}" &>log ||
      fail "Kafka's storage was not formatted: $(tail -n 5 log)"
  fi
  serve 'Kafka Server started' "${kafka[@]}" -Dorg.slf4j.simpleLogger.{defaultLogLevel=warn,log.kafka.server.KafkaRaftServer=info} \
    kafka.Kafka server.properties
  url="kafka://127.0.0.1:$port"
  echo "TRANCHE_TEST_KAFKA_TLS=kafkas://tester:$password@127.0.0.1:$secure?cacertfile=$cert" >>env
}
