//go:build services

package connectors_test

import (
	"fmt"
	"net"
	"net/url"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/testenv/smtp"
	"github.com/tranche-dev/tranche/runner/connector/mail"
)

func mailed(messages []smtp.Message) (all []arrival) {
	for _, message := range messages {
		all = append(all, arrival{must(strconv.Atoi(message.Subject)), message.Header.Get("Message-ID")})
	}
	return all
}

func mailWriter(more string) string {
	return "mail: {connection: s, from: a@example.com, subject: $(item.id), " + more + "}"
}

func TestMail(t *testing.T) {
	t.Parallel()
	start := func(t *testing.T, config smtp.Config) (*smtp.Server, server) {
		relay := smtp.Start(t, config)
		return relay, server{"mail", relay.URL()}
	}
	t.Run("writer", func(t *testing.T) {
		atLeastOnce(t, func(t *testing.T) (func() recordWriter, func() []arrival) {
			relay, s := start(t, smtp.Config{})
			o := options.MailWriter{Mail: options.Mail{From: "a@example.com", To: []options.Template{"b@example.com"}, Subject: "$(item.id)"}}
			return func() recordWriter { return must(mail.NewWriter(s.url, o, idSchema, env)) }, func() []arrival { return mailed(relay.Messages()) }
		})
	})
	t.Run("text, HTML and attachments", func(t *testing.T) {
		relay, s := start(t, smtp.Config{})
		j := s.job(t, from(`{id: "1\r\nBcc: x@example.com", name: "<b>\"A&B\"", file: a}, {id: 2, name: "", file: absent}, {id: 3, name: "", file: ../a}`), skipping,
			to(mailWriter(`to: [b@example.com], cc: [c@example.com], bcc: [d@example.com], replyTo: e@example.com, text: "Hi $(item.name)", html: "<p>$(item.name)</p>",
        attachments: [{name: "$(item.id).txt", content: item.name}, {name: bill.pdf, file: "$(item.file).pdf"}]`)))
		j.Write("a.pdf", "%PDF\x00\xff")
		j.succeeds()
		j.rejected("absent.pdf", `\.\./a`)
		require.Len(t, relay.Messages(), 1)
		message := relay.Messages()[0]
		assert.Equal(t, []string{"b@example.com", "c@example.com", "d@example.com"}, message.To)
		assert.Equal(t, []string{"", "<e@example.com>", "1 Bcc: x@example.com"}, []string{message.Header.Get("Bcc"), message.Header.Get("Reply-To"), message.Subject})
		assert.Equal(t, []smtp.Part{
			{Type: "text/plain", Content: `Hi <b>"A&B"`},
			{Type: "text/html", Content: "<p>&lt;b&gt;&#34;A&amp;B&#34;</p>"},
			{Type: "text/plain", Name: "1 Bcc_ x@example.com.txt", Content: `<b>"A&B"`},
			{Type: "application/pdf", Name: "bill.pdf", Content: "%PDF\x00\xff"},
		}, message.Parts)
	})
	t.Run("bad addresses are skipped, and nobody gets two mails", func(t *testing.T) {
		relay, s := start(t, smtp.Config{Refuse: map[string]int{"gone@example.com": 550}})
		j := s.job(t, from(`{id: 0, to: a@example.com}, {id: 8, to: gone@example.com}, {id: 1, to: a@example.com}, {id: 9, to: "a@example.com, b@example.com"}, {id: 2, to: a@example.com}`),
			skipping, to(mailWriter("to: [$(item.to)]")))
		j.succeeds()
		j.rejected("550", "not one address")
		complete(t, mailed(relay.Messages()), 3, 0)
		s.job(t, from("{id: 1}"), skipping, to(mailWriter("to: [gone@example.com]"))).fails("550")
	})
	t.Run("a refusal of the sender skips no record", func(t *testing.T) {
		for _, c := range []struct {
			at, text string
			accepts  int32
			skips    bool
		}{
			{"", "Message rejected: Email address is not verified", 0, false},
			{"a@example.com", "Relaying denied", 0, false},
			{"a@example.com", "5.7.1 Relaying denied", 1, false},
			{"", "5.4.5 Daily sending quota exceeded", 1, false},
			{"", "Content rejected", 1, true},
			{"a@example.com", "5.1.1 No such user", 0, true},
		} {
			var seen atomic.Int32
			_, s := start(t, smtp.Config{Object: func(recipient string) (int, string) {
				if recipient != c.at || seen.Add(1) <= c.accepts {
					return 0, ""
				}
				return 554, c.text
			}})
			j := s.job(t, from("{id: 0, to: a@example.com}, {id: 1, to: a@example.com}"), skipping, to(mailWriter("to: [$(item.to)]")))
			if c.skips {
				j.succeeds()
				assert.Len(t, j.rejects(), 2-int(c.accepts))
			} else {
				j.fails(c.text)
			}
		}
	})
	t.Run("sample", func(t *testing.T) {
		relay, s := start(t, smtp.Config{})
		s.sample(t, "mail", "smtp", func() string { return fmt.Sprint(len(relay.Messages())) })
		assert.Len(t, relay.Messages(), 2)
	})
	writer := func(string) string { return mailWriter("to: [b@example.com]") }
	_, guarded := start(t, smtp.Config{User: "tester", Password: "right"})
	guarded.changed(t, func(u *url.URL) { u.User, u.RawQuery = url.User("tester"), "starttls=off" }).refusesBadConnections(t, writer(""), "535")

	first, s := start(t, smtp.Config{})
	var second *smtp.Server
	t.Run("faults", system{
		server: s, writer: writer, guarantee: "AtLeastOnce", repeats: faultChunk,
		delivered: func(string) []arrival { return mailed(append(first.Messages(), second.Messages()...)) },
		kill: func(t *testing.T) func() {
			first.Stop()
			return func() { second = smtp.Serve(t, must(net.Listen("tcp", first.Address)), smtp.Config{}) }
		},
	}.survivesFaults)
}
