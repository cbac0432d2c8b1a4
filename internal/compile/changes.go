package compile

var changesReader constructor[Reader]
