package mail

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/wneessen/go-mail"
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
