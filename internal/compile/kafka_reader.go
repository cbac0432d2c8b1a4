package compile

var kafkaReader constructor[Reader]
