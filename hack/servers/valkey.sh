# Valkey, for ./run.
