package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/lmittmann/tint"
	"github.com/spf13/pflag"
)

type logOptions struct {
	level  slog.Level
	format choice
}

func (o *logOptions) addFlags(flags *pflag.FlagSet) {
	o.format = choice{value: "text", allowed: []string{"text", "json"}}
	flags.TextVar(&o.level, "log-level", slog.LevelInfo, "the least `level` to log: debug, info, warn or error")
	flags.Var(&o.format, "log-format", "how to write the log")
}

// choice is a flag with a fixed set of values.
type choice struct {
	value   string
	allowed []string
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return strings.Join(c.allowed, "|") }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return errors.New("choose from " + strings.Join(c.allowed, ", "))
	}
	c.value = value
	return nil
}

// logger writes to standard error. All text passes through redact, if given.
func (a *app) logger(redact func(string) string) *slog.Logger {
	if redact == nil {
		redact = func(text string) string { return text }
	}
	options := &slog.HandlerOptions{Level: a.log.level, ReplaceAttr: rewriting(redact)}
	switch {
	case a.log.format.value == "json":
		return slog.New(slog.NewJSONHandler(a.stderr, options))
	case a.stderr.isTerminal():
		return slog.New(tint.NewTextHandler(a.stderr, &tint.Options{
			Level: a.log.level, TimeFormat: time.TimeOnly, NoColor: !a.stderr.hasColor(),
			ReplaceAttr: rewriting(func(text string) string { return printable(redact(text)) }),
		}))
	}
	return slog.New(slog.NewTextHandler(a.stderr, options))
}

// rewriting applies rewrite to values before a handler quotes or escapes them,
// after which a secret could no longer be recognized.
func rewriting(rewrite func(string) string) func([]string, slog.Attr) slog.Attr {
	return func(_ []string, attr slog.Attr) slog.Attr {
		if kind := attr.Value.Kind(); kind == slog.KindString || kind == slog.KindAny {
			text := textOf(attr.Value)
			if rewritten := rewrite(text); rewritten != text {
				attr.Value = slog.StringValue(rewritten)
			}
		}
		return attr
	}
}

func textOf(value slog.Value) string {
	switch v := value.Any().(type) {
	case error:
		return v.Error()
	case []byte:
		return string(v)
	case json.Marshaler:
		if text, err := v.MarshalJSON(); err == nil {
			return string(text)
		}
	}
	return fmt.Sprintf("%+v", value.Any())
}
