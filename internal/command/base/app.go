// Package base holds what all commands share: streams, the log, exit codes and the syntax of flags.
package base

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"time"

	"github.com/lmittmann/tint"
	"github.com/spf13/pflag"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/view"
	"github.com/tranche-dev/tranche/runner/manifest"
)

// App is a command's surroundings.
type App struct {
	// Program is how people call the command.
	Program    string
	Version    string
	Components []manifest.Component
	Now        func() time.Time
	Stdin      io.Reader
	Stdout     io.Writer
	Stderr     *Console

	logLevel  slog.Level
	logFormat Choice
}

// ExitCode is the process's. As an error, it ends a command that has already
// said what happened. Any other error is printed and means [ExitInvalid].
type ExitCode int

// The exit codes.
const (
	ExitCompleted ExitCode = iota
	ExitFailed
	ExitInvalid
	ExitStopped
)

func (c ExitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

// Explain tells a person what went wrong, if anything, and what to do next.
func (a *App) Explain(failure *v1alpha1.Failure, advice view.Advice) {
	if a.logFormat.Value != "json" {
		fmt.Fprint(a.Stderr, view.Explanation(failure, advice))
		return
	}
	var attrs []slog.Attr
	for _, row := range view.Facts(failure, advice) {
		attrs = append(attrs, slog.String(row[0], row[1]))
	}
	if attrs != nil {
		a.Logger(nil).LogAttrs(context.Background(), slog.LevelWarn, "the run needs attention", attrs...)
	}
}

// PrintRun writes a run to standard output, in the format that an [OutputFlag] names.
func (a *App) PrintRun(run *v1alpha1.BatchJobRun, format Choice) error {
	if format.Value != "json" {
		_, err := io.WriteString(a.Stdout, view.Summary(run))
		return err
	}
	run.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("BatchJobRun"))
	run.ManagedFields = nil
	encoder := json.NewEncoder(a.Stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(run)
}

// AddLogFlags adds the flags that [App.Logger] follows.
func (a *App) AddLogFlags(flags *pflag.FlagSet) {
	a.logFormat = Choice{"text", []string{"text", "json"}}
	flags.TextVar(&a.logLevel, "log-level", slog.LevelInfo, "the least `level` to log: debug, info, warn or error")
	flags.Var(&a.logFormat, "log-format", "how to write the log")
}

// Logger writes to standard error. All text passes through redact, if given.
func (a *App) Logger(redact func(string) string) *slog.Logger {
	if redact == nil {
		redact = func(text string) string { return text }
	}
	options := &slog.HandlerOptions{Level: a.logLevel, ReplaceAttr: rewriting(redact)}
	switch {
	case a.logFormat.Value == "json":
		return slog.New(slog.NewJSONHandler(a.Stderr, options))
	case a.Stderr.IsTerminal():
		return slog.New(tint.NewTextHandler(a.Stderr, &tint.Options{
			Level: a.logLevel, TimeFormat: time.TimeOnly, NoColor: !a.Stderr.hasColor(),
			ReplaceAttr: rewriting(func(text string) string { return view.Printable(redact(text)) }),
		}))
	}
	return slog.New(slog.NewTextHandler(a.Stderr, options))
}

// Keeper takes lines until it is full.
type Keeper interface {
	io.Writer
	Full() bool
}

// Keeping returns a logger that also writes to a keeper. All that text passes through redact.
func Keeping(logger *slog.Logger, to Keeper, redact func(string) string) *slog.Logger {
	kept := slog.NewTextHandler(to, &slog.HandlerOptions{Level: untilFull{to}, ReplaceAttr: rewriting(redact)})
	return slog.New(slog.NewMultiHandler(logger.Handler(), kept))
}

// untilFull spares the work on lines that would be dropped.
type untilFull struct{ Keeper }

func (u untilFull) Level() slog.Level {
	if u.Full() {
		return slog.LevelError + 1
	}
	return slog.LevelInfo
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
