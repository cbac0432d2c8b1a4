package clustersource

import (
	"context"
	"crypto/sha256"
	"sync"
	"time"

	"k8s.io/client-go/rest"

	"github.com/tranche-dev/tranche/internal/cluster"
	"github.com/tranche-dev/tranche/internal/web"
)

// idleTime is how long a caller's token and mirrors are kept after their last request.
const idleTime = 10 * time.Minute

// Team gives each caller a source that has their token and no other credential.
type Team struct {
	life       context.Context
	server     *rest.Config
	namespaces []string
	mu         sync.Mutex
	members    map[[sha256.Size]byte]*member
}

type member struct {
	*Source
	idle *time.Timer
}

// NewTeam takes only the server's address and certificate from a config.
func NewTeam(life context.Context, config *rest.Config, namespaces []string) *Team {
	return &Team{life: life, server: rest.AnonymousClientConfig(config), namespaces: namespaces, members: map[[sha256.Size]byte]*member{}}
}

// As returns the source of a token that the API server accepts.
func (t *Team) As(ctx context.Context, token string) (web.Source, error) {
	key := sha256.Sum256([]byte(token))
	t.mu.Lock()
	m := t.members[key]
	t.mu.Unlock()
	if m != nil {
		m.idle.Reset(idleTime)
		_, err := m.can(ctx, "", "list", "batchjobs") // The token may have expired.
		return m.Source, err
	}
	config := rest.CopyConfig(t.server)
	config.BearerToken = token
	client, err := cluster.New(config, "")
	if err == nil {
		_, err = client.Can(ctx, "list", "batchjobs")
	}
	if err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.members[key] == nil {
		life, end := context.WithCancel(t.life)
		t.members[key] = &member{New(life, client, "", t.namespaces), time.AfterFunc(idleTime, sync.OnceFunc(func() {
			t.mu.Lock()
			defer t.mu.Unlock()
			delete(t.members, key)
			end()
		}))}
	}
	return t.members[key].Source, nil
}
