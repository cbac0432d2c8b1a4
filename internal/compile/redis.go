package compile

var (
	redisReader constructor[Reader]
	redisWriter constructor[Writer]
)
