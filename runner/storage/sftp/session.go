package sftp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"

	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/storage"
)

// patience is how long a server may take over one request, or one block of a file.
const patience = 2 * time.Minute

// client implements [storage.Remote] on one connection, which it makes again when that is lost.
type client struct {
	address, user string
	hostKeys      hostKeys
	logins        []ssh.AuthMethod
	patience      time.Duration

	mu      sync.Mutex
	current *session
}

// session is one connection.
type session struct {
	*sftp.Client
	conn     net.Conn
	patience time.Duration
	lost     atomic.Bool
}

func (s *session) drop() {
	s.lost.Store(true)
	_ = s.conn.Close() // Whoever waits on it gets the error.
}

// watch ends a call that outlasts its context or our patience. The libraries can be stopped only by closing the connection.
func (s *session) watch(ctx context.Context, call func() error) (timedOut bool, _ error) {
	timer, stop := time.AfterFunc(s.patience, s.drop), context.AfterFunc(ctx, s.drop)
	err := call()
	stop()
	return !timer.Stop(), err
}

// do makes requests, and gives their error its meaning.
func (s *session) do(ctx context.Context, call func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	timedOut, err := s.watch(ctx, call)
	status, answered := errors.AsType[*sftp.StatusError](err)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, fs.ErrNotExist):
		return fs.ErrNotExist
	case errors.Is(err, fs.ErrPermission):
		return fs.ErrPermission
	case answered && status.FxCode() == sftp.ErrSSHFxOpUnsupported:
		return errors.ErrUnsupported
	case answered && status.FxCode() != sftp.ErrSSHFxNoConnection && status.FxCode() != sftp.ErrSSHFxConnectionLost:
		return &storage.RemoteError{Message: "the server answered " + strings.TrimPrefix(status.Error(), "sftp: ")}
	}
	s.drop()
	if timedOut {
		err = fmt.Errorf("no answer within %s", s.patience)
	}
	// The cause is not wrapped, or an EOF would pass for the end of a file.
	return cmp.Or(ctx.Err(), runner.Transient(errors.New("the connection was lost: "+err.Error())))
}

// session returns the connection, and whether it has been used before.
func (c *client) session(ctx context.Context) (_ *session, used bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current != nil && !c.current.lost.Load() {
		return c.current, true, nil
	}
	c.current, err = c.connect(ctx)
	return c.current, false, err
}

// once makes requests that must not be repeated.
func (c *client) once(ctx context.Context, call func(*session) error) error {
	s, _, err := c.session(ctx)
	if err != nil {
		return err
	}
	return s.do(ctx, func() error { return call(s) })
}

// do makes requests again if an old connection fails, since servers drop those that a slow step leaves idle.
func (c *client) do(ctx context.Context, call func(*session) error) error {
	s, used, err := c.session(ctx)
	if err != nil {
		return err
	}
	if err := s.do(ctx, func() error { return call(s) }); !used || !runner.IsTransient(err) {
		return err
	}
	return c.once(ctx, call)
}

// connect goes through the server's keys, as a fingerprint does not tell which of them it is of.
func (c *client) connect(ctx context.Context) (*session, error) {
	var wrong error
	for algorithms := slices.Clone(c.hostKeys.algorithms); len(algorithms) > 0; {
		s, err := c.dial(ctx, algorithms)
		other, isWrong := errors.AsType[*wrongHostError](err)
		if _, noneLeft := errors.AsType[*ssh.AlgorithmNegotiationError](err); noneLeft && wrong != nil {
			break
		} else if !isWrong {
			return s, cmp.Or(ctx.Err(), c.explain(err))
		}
		wrong = cmp.Or(wrong, error(other))
		left := slices.DeleteFunc(slices.Clone(algorithms), func(algorithm string) bool { return typeOf(algorithm) == other.key.Type() })
		if len(left) == len(algorithms) {
			break
		}
		algorithms = left
	}
	return nil, wrong
}

func (c *client) explain(err error) error {
	unmatched, noneInCommon := errors.AsType[*ssh.AlgorithmNegotiationError](err)
	switch {
	case err == nil:
		return nil
	case noneInCommon && unmatched.What == "host key":
		return fmt.Errorf("the server has no key of a type that is in %s; ask its owner whether the key has changed", hostKeyVariable)
	case noneInCommon:
		return fmt.Errorf("the server offers no %s that is still thought safe; ask its owner to update it", unmatched.What)
	case strings.Contains(err.Error(), "unable to authenticate"):
		return fmt.Errorf("the server did not let %s log in; check the user in the URL, and %s or %s", c.user, privateKeyVariable, passwordVariable)
	}
	return runner.Transient(errors.New("no connection to the server: " + err.Error()))
}

func (c *client) dial(ctx context.Context, hostAlgorithms []string) (*session, error) {
	conn, err := (&net.Dialer{Timeout: c.patience / 4}).DialContext(ctx, "tcp", c.address)
	if err != nil {
		return nil, err
	}
	s := &session{conn: conn, patience: c.patience}
	_, err = s.watch(ctx, func() error {
		secured, channels, requests, err := ssh.NewClientConn(conn, c.address, &ssh.ClientConfig{
			User: c.user, Auth: c.logins, HostKeyAlgorithms: hostAlgorithms,
			HostKeyCallback: func(_ string, _ net.Addr, key ssh.PublicKey) error { return c.hostKeys.check(key) },
		})
		if err == nil {
			s.Client, err = sftp.NewClient(ssh.NewClient(secured, channels, requests), sftp.UseConcurrentWrites(true))
		}
		return err
	})
	if err != nil {
		s.drop()
		return nil, err
	}
	return s, nil
}

// Close implements [io.Closer].
func (c *client) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current != nil {
		c.current.drop()
	}
	return nil
}
