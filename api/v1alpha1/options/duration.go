package options

import "time"

// Or returns the duration, or fallback if it is unset. The schema's pattern
// has refused any text that would not parse.
func (d Duration) Or(fallback time.Duration) time.Duration {
	parsed, err := time.ParseDuration(string(d))
	if err != nil {
		return fallback
	}
	return parsed
}
