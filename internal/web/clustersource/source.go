// Package clustersource shows the web view a cluster, with the rights of one user.
package clustersource

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/tranche-dev/tranche/internal/cluster"
	"github.com/tranche-dev/tranche/internal/web/page"
)

// recheckAfter bounds how long a right that was taken away still shows anything, since a watch outlives it.
const recheckAfter = 10 * time.Second

// Source implements [web.Source].
type Source struct {
	client *cluster.Client
	place  string
	// life ends the mirrors.
	life context.Context

	mu sync.Mutex
	// candidates are the namespaces to try for a user who may not list jobs everywhere.
	candidates []string
	scopes     map[string]*scope
	checked    time.Time

	answers sync.Map
	reading sync.Mutex
}

// New returns the source of a client's user. Place names the cluster for people.
func New(life context.Context, client *cluster.Client, place string, namespaces []string) *Source {
	client.Command = "ui"
	return &Source{client: client, place: place, life: life, candidates: slices.Clone(namespaces)}
}

// Session implements [web.Source].
func (s *Source) Session(ctx context.Context) (page.Session, error) {
	return page.Session{Place: s.place, User: s.client.User(ctx)}, nil
}

type question struct{ namespace, verb, resource string }

type answer struct {
	allowed bool
	time    time.Time
}

// can asks the API server, unless that has just answered.
func (s *Source) can(ctx context.Context, namespace, verb, resource string) (bool, error) {
	q := question{namespace, verb, resource}
	known, _ := s.answers.Load(q)
	if a, ok := known.(answer); ok && time.Since(a.time) < recheckAfter {
		return a.allowed, nil
	}
	allowed, err := s.client.In(namespace).Can(ctx, verb, resource)
	if err == nil {
		s.answers.Store(q, answer{allowed, time.Now()})
	}
	return allowed, err
}

// Rights implements [web.Source].
func (s *Source) Rights(ctx context.Context, job page.Ref) (page.Rights, error) {
	var err error
	can := func(verb, resource string) bool {
		allowed, canErr := s.can(ctx, job.Namespace, verb, resource)
		err = cmp.Or(err, canErr)
		return allowed
	}
	rights := page.Rights{Launch: can("create", "batchjobruns"), Logs: can("list", "pods") && can("get", "pods/log")}
	rights.Steer = rights.Launch && can("patch", "batchjobruns")
	switch {
	case !rights.Launch:
		rights.Reason = "Your role in " + job.Namespace + " lets you look, but not start or change runs."
	case !rights.Steer:
		rights.Reason = "Your role in " + job.Namespace + " lets you start runs, but not change them."
	case !rights.Logs:
		rights.Reason = "Your role in " + job.Namespace + " does not let you read the logs of pods, through which rejects come."
	}
	return rights, err
}

// visible returns a scope for the whole cluster, or else one for each namespace in which the user may list jobs.
func (s *Source) visible(ctx context.Context, also string) (map[string]*scope, error) {
	const mostCandidates = 200
	s.mu.Lock()
	defer s.mu.Unlock()
	if also != "" && s.scopes[""] == nil && !slices.Contains(s.candidates, also) {
		s.candidates, s.checked = append(s.candidates[max(0, len(s.candidates)-mostCandidates):], also), time.Time{}
	}
	if time.Since(s.checked) < recheckAfter {
		return s.scopes, nil
	}
	wanted, err := s.reach(ctx)
	if err != nil {
		return nil, err
	}
	scopes := map[string]*scope{}
	for _, r := range wanted {
		if scopes[r.namespace] = s.scopes[r.namespace]; scopes[r.namespace] == nil || scopes[r.namespace].reach != r {
			scopes[r.namespace] = newScope(s.life, s.client, r)
		}
	}
	for namespace, old := range s.scopes {
		if scopes[namespace] != old {
			old.close()
		}
	}
	s.scopes, s.checked = scopes, time.Now()
	return scopes, nil
}

// reach is what a user may list beside jobs, in a namespace or in all.
type reach struct {
	namespace     string
	runs, ledgers bool
}

func (s *Source) reach(ctx context.Context) (all []reach, err error) {
	lists := func(namespace, resource string) (allowed bool) {
		if err == nil {
			allowed, err = s.client.In(namespace).Can(ctx, "list", resource)
		}
		return allowed
	}
	namespaces := []string{""}
	if !lists("", "batchjobs") && err == nil {
		if namespaces, err = s.client.Namespaces(ctx); apierrors.IsForbidden(err) {
			namespaces, err = slices.Clone(s.candidates), nil
		}
		namespaces = slices.DeleteFunc(namespaces, func(namespace string) bool { return !lists(namespace, "batchjobs") })
	}
	for _, namespace := range namespaces {
		all = append(all, reach{namespace, lists(namespace, "batchjobruns"), lists(namespace, "batchledgers")})
	}
	return all, err
}
