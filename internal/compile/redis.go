package compile

import "github.com/tranche-dev/tranche/runner/connector/redis"

var (
	redisReader = readsFrom(address, redis.NewReader)
	redisWriter = writesTo(address, redis.NewWriter)
)
