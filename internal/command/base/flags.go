package base

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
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
