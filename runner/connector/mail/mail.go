// Package mail sends a message over SMTP as a listener's action.
package mail

import (
	"cmp"
	"context"
	"fmt"
	netmail "net/mail"
	"strings"
	"unicode"

	"github.com/wneessen/go-mail"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/record"
)

// NewAction returns a listener's action. Item is nil if its events have none.
func NewAction(address string, o options.Mail, item *record.Schema, env connector.Env) (func(context.Context, record.Record) error, error) {
	server, err := parseServer(address)
	if err != nil {
		return nil, err
	}
	template, err := compile(o, item, env)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, item record.Record) error {
		message, err := template.render(ctx, item)
		if err != nil {
			return err
		}
		return server.send(ctx, message)
	}, nil
}

// template makes a message for an item.
type template struct {
	from, subject, text record.TextFunc
	to                  []record.TextFunc
}

func compile(o options.Mail, item *record.Schema, env connector.Env) (t template, err error) {
	if t.from, err = compileAddress(o.From, item, env); err != nil {
		return t, fmt.Errorf("from: %w", err)
	}
	t.to = make([]record.TextFunc, len(o.To))
	for i, to := range o.To {
		if t.to[i], err = compileAddress(to, item, env); err != nil {
			return t, fmt.Errorf("to[%d]: %w", i, err)
		}
	}
	if t.subject, err = env.Template(o.Subject, item); err != nil {
		return t, fmt.Errorf("subject: %w", err)
	}
	if t.text, err = env.Template(cmp.Or(o.Text, o.Subject), item); err != nil {
		return t, fmt.Errorf("text: %w", err)
	}
	return t, nil
}

func (t template) render(ctx context.Context, item record.Record) (*mail.Msg, error) {
	message := mail.NewMsg(mail.WithNoDefaultUserAgent())
	setAddress := func(address record.TextFunc, set func(string) error) error {
		text, err := address(ctx, item)
		if err != nil {
			return err
		}
		return set(text)
	}
	if err := setAddress(t.from, message.From); err != nil {
		return nil, fmt.Errorf("from: %w", err)
	}
	for i, to := range t.to {
		if err := setAddress(to, message.AddTo); err != nil {
			return nil, fmt.Errorf("to[%d]: %w", i, err)
		}
	}
	subject, err := t.subject(ctx, item)
	if err != nil {
		return nil, fmt.Errorf("subject: %w", err)
	}
	text, err := t.text(ctx, item)
	if err != nil {
		return nil, fmt.Errorf("text: %w", err)
	}
	message.Subject(oneLine(subject))
	message.SetGenHeader("Auto-Submitted", "auto-generated") // Keeps out-of-office replies away.
	message.SetBodyString(mail.TypeTextPlain, text)
	return message, nil
}

// compileAddress returns a function that yields exactly one address. Whatever
// stands before the template's own "<" is a name, even if it looks like more.
func compileAddress(source options.Template, item *record.Schema, env connector.Env) (record.TextFunc, error) {
	const insertedBracket = "\x00"
	render, err := env.EscapedTemplate(source, item, func(value string) string {
		return strings.ReplaceAll(oneLine(value), "<", insertedBracket)
	})
	restore := func(text string) string { return strings.ReplaceAll(text, insertedBracket, "<") }
	return func(ctx context.Context, item record.Record) (string, error) {
		text, err := render(ctx, item)
		if err != nil {
			return "", err
		}
		name := max(strings.Index(text, "<"), 0)
		address, err := netmail.ParseAddress(restore(text[name:]))
		if err != nil {
			return "", fmt.Errorf("%q is not one address such as desk@example.com: %w", restore(text), err)
		}
		address.Name = cmp.Or(strings.Trim(restore(text[:name]), `" `), address.Name)
		return address.String(), nil
	}, err
}

func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, unicode.IsControl), " ")
}
