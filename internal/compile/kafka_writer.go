package compile

var kafkaWriter constructor[Writer]
