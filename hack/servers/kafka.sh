# Kafka, for ./run.
