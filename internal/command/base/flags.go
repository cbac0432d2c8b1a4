package base

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Choice is a flag with a fixed set of values.
type Choice struct {
	Value   string
	allowed []string
}

func (c *Choice) String() string { return c.Value }

// Type implements [pflag.Value].
func (c *Choice) Type() string { return strings.Join(c.allowed, "|") }

// Set implements [pflag.Value].
func (c *Choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return errors.New("choose from " + strings.Join(c.allowed, ", "))
	}
	c.Value = value
	return nil
}

// OutputFlag returns the value of -o, which may have further formats.
func OutputFlag(more ...string) Choice {
	return Choice{"table", append([]string{"table", "json"}, more...)}
}

// Name matches the names of jobs, parameters, connections and volumes.
var Name = regexp.MustCompile(`^[\w.-]+$`)

// Pairs parses the name=value arguments of a flag. Its errors never quote the text,
// which may be a URL with a password.
func Pairs(flag string, given []string) (map[string]string, error) {
	values := map[string]string{}
	for _, pair := range given {
		name, value, ok := strings.Cut(pair, "=")
		if !ok || !Name.MatchString(name) {
			return nil, fmt.Errorf("%s takes name=value", flag)
		}
		if _, repeated := values[name]; repeated {
			return nil, fmt.Errorf("%s %s is given twice", flag, name)
		}
		values[name] = value
	}
	return values, nil
}

// ParseSpan returns the first and last second of a day, or twice the same time.
func ParseSpan(flag, text string, zone *time.Location) (first, last time.Time, err error) {
	if day, err := time.ParseInLocation(time.DateOnly, text, zone); err == nil {
		return day, day.AddDate(0, 0, 1).Add(-time.Second), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if at, err := time.ParseInLocation(layout, strings.ToUpper(strings.Replace(text, " ", "T", 1)), zone); err == nil {
			return at, at, nil
		}
	}
	return first, last, fmt.Errorf("%s %q: write a day as 2026-12-30, or a time as 2026-12-30T02:00 with or without an offset", flag, text)
}
