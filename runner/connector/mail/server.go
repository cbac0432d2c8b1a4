package mail

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/textproto"
	"net/url"
	"strings"
	"time"

	"github.com/wneessen/go-mail"

	"github.com/tranche-dev/tranche/runner"
)

const defaultTimeout = 30 * time.Second

type server struct {
	host, address string
	implicitTLS   bool
	password      string
	timeout       time.Duration
	options       []mail.Option
}

func parseServer(address string) (*server, error) {
	// No error here quotes the address, which may hold a password.
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Hostname() == "" || u.Scheme != "smtp" && u.Scheme != "smtps" || len(u.Path) > 1 || u.Fragment != "" {
		return nil, errors.New("the connection must be smtp://HOST or smtps://HOST, with special characters in a password percent-encoded")
	}
	s := &server{host: u.Hostname(), implicitTLS: u.Scheme == "smtps", timeout: defaultTimeout}
	port, policy := "25", mail.TLSOpportunistic
	if u.User != nil {
		policy = mail.TLSMandatory
	}
	for name, values := range u.Query() {
		timeout, _ := time.ParseDuration(values[0])
		switch {
		case name == "starttls" && values[0] == "required":
			policy = mail.TLSMandatory
		case name == "starttls" && values[0] == "off":
			policy = mail.NoTLS
		case name == "timeout" && timeout > 0:
			s.timeout = timeout
		default:
			return nil, errors.New("the connection's only options are starttls=required, starttls=off and a timeout such as timeout=30s")
		}
	}
	if s.implicitTLS {
		port, policy = "465", mail.NoTLS
	}
	s.address = net.JoinHostPort(s.host, cmp.Or(u.Port(), port))
	s.options = []mail.Option{mail.WithTLSPolicy(policy), mail.WithTimeout(s.timeout), mail.WithoutNoop(), mail.WithoutRset()}
	if u.User != nil {
		s.password, _ = u.User.Password()
		// The policy above, not the mechanism, keeps the password off a plain connection.
		s.options = append(s.options, mail.WithUsername(u.User.Username()), mail.WithPassword(s.password),
			mail.WithOpportunisticSMTPAuth(mail.SMTPAuthPlainNoEnc, mail.SMTPAuthLoginNoEnc, mail.SMTPAuthSCRAMSHA256, mail.SMTPAuthCramMD5))
	}
	return s, nil
}

func (s *server) send(ctx context.Context, message *mail.Msg) error {
	bounded, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	cause := s.deliver(bounded, message)
	switch {
	case cause == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case bounded.Err() != nil:
		return runner.Transient(fmt.Errorf("mail through %s: no answer within %s", s.address, s.timeout))
	}
	text := cause.Error()
	if s.password != "" {
		text = strings.ReplaceAll(text, s.password, "***")
	}
	err := fmt.Errorf("mail through %s: %s", s.address, text)
	if isTransient(cause) {
		return runner.Transient(err)
	}
	return err
}

// deliver needs a ctx that ends, as that is what closes the connection.
func (s *server) deliver(ctx context.Context, message *mail.Msg) error {
	dial := (&net.Dialer{}).DialContext
	if s.implicitTLS {
		dial = (&tls.Dialer{}).DialContext
	}
	conn, err := dial(ctx, "tcp", s.address)
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	dialed := mail.WithDialContextFunc(func(context.Context, string, string) (net.Conn, error) { return conn, nil })
	client, err := mail.NewClient(s.host, append([]mail.Option{dialed}, s.options...)...)
	if err == nil {
		err = client.DialAndSendWithContext(ctx, message)
	}
	if message.IsDelivered() {
		return nil // A failed goodbye must not send it twice.
	}
	return err
}

// isTransient is true of a 4xx reply and of a lost connection.
func isTransient(err error) bool {
	if failure, ok := errors.AsType[*mail.SendError](err); ok {
		return failure.ErrorCode() < 500
	}
	if reply, ok := errors.AsType[*textproto.Error](err); ok {
		return reply.Code < 500
	}
	_, network := errors.AsType[net.Error](err)
	return network || errors.Is(err, io.EOF)
}
