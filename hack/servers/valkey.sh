# Valkey takes TLS on its first port and none on its second, and keeps its keys through a kill. The third has a node of a cluster.
start_valkey() {
  serve 'Ready to accept connections' valkey-server --bind 127.0.0.1 --port $((port + 2)) --requirepass "$password" --save '' \
    --cluster-enabled yes --cluster-port $((port + 3))
  mv pid helper.pid
  cat >valkey.conf <<CONF
bind 127.0.0.1
tls-port $port
port $((port + 1))
tls-cert-file $cert
tls-key-file $key
tls-auth-clients no
requirepass $password
user tester on >$password ~* +@all
save ""
appendonly yes
appendfsync no
CONF
  serve 'Ready to accept connections tls' valkey-server valkey.conf
  url="rediss://tester:$password@127.0.0.1:$port?cacertfile=$cert"
}
