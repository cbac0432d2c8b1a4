package clustersource

import (
	"context"
	"crypto/sha256"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/client-go/rest"

	"github.com/tranche-dev/tranche/internal/cluster"
	"github.com/tranche-dev/tranche/internal/web"
)

const (
	// idleTime is how long a caller's token and mirrors are kept after their last request.
	idleTime = 10 * time.Minute
	// maxMembers bounds the memory and the watches that callers cause. One who has made way is let in again, and loads anew.
	maxMembers = 50
)

// Team gives each caller a source that has their token and no other credential.
type Team struct {
	life       context.Context
	server     *rest.Config
	namespaces []string
	mu         sync.Mutex
	members    map[digest]*member
}

type digest = [sha256.Size]byte

type member struct {
	*Source
	idle *time.Timer
	seen time.Time
	end  context.CancelFunc
}

// NewTeam takes only the server's address and certificate from a config.
func NewTeam(life context.Context, config *rest.Config, namespaces []string) *Team {
	return &Team{life: life, server: rest.AnonymousClientConfig(config), namespaces: namespaces, members: map[digest]*member{}}
}

// As returns the source of a token that the API server accepts.
func (t *Team) As(ctx context.Context, token string) (web.Source, error) {
	key := sha256.Sum256([]byte(token))
	t.mu.Lock()
	m := t.members[key]
	if m != nil {
		m.seen = time.Now()
		m.idle.Reset(idleTime)
	}
	t.mu.Unlock()
	if m != nil {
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
	return t.admit(key, client), nil
}

func (t *Team) admit(key digest, client *cluster.Client) *Source {
	t.mu.Lock()
	defer t.mu.Unlock()
	if m := t.members[key]; m != nil {
		return m.Source
	}
	if len(t.members) == maxMembers {
		t.dismiss(slices.MinFunc(slices.Collect(maps.Keys(t.members)), func(a, b digest) int { return t.members[a].seen.Compare(t.members[b].seen) }))
	}
	life, end := context.WithCancel(t.life)
	t.members[key] = &member{New(life, client, "", t.namespaces), time.AfterFunc(idleTime, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.dismiss(key)
	}), time.Now(), end}
	return t.members[key].Source
}

func (t *Team) dismiss(key digest) {
	if m := t.members[key]; m != nil {
		delete(t.members, key)
		m.idle.Stop()
		m.end()
	}
}
