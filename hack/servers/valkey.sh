# Valkey takes TLS on its first port and none on its second, and keeps its keys through a kill.
start_valkey() {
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
