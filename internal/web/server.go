// Package web serves the web view. It has no rights and no store: a [Source] answers for each request's user.
package web

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/tranche-dev/tranche/internal/launch"
	"github.com/tranche-dev/tranche/internal/rejects"
	"github.com/tranche-dev/tranche/internal/web/page"
)

// Source is where jobs and their runs are kept, as one user sees it. An id is an entry's, or a run's name.
type Source interface {
	Session(ctx context.Context) (page.Session, error)
	// Histories returns every job that the user may see, and looks in the namespace of about too.
	// It waits for the entries of that job, if one is named.
	Histories(ctx context.Context, about page.Ref) (Listing, error)
	Rights(ctx context.Context, job page.Ref) (page.Rights, error)
	// Run also says how the run named request stands.
	Run(ctx context.Context, job page.Ref, id, request string) (*page.Run, error)
	Logs(ctx context.Context, job page.Ref, id string) ([]page.Log, error)
	Rejects(ctx context.Context, job page.Ref, id string) (*page.Rejects, error)
	// Launch and Act return the name of the run that does the work, or of the first.
	Launch(ctx context.Context, job page.Ref, runs []launch.Planned) (string, error)
	Act(ctx context.Context, job page.Ref, id string, action page.Action) (string, error)
}

// Listing is the jobs that a user may see.
type Listing struct {
	Histories []*page.History
	// Limited is set if the user may see only the Namespaces.
	Limited    bool
	Namespaces []string
}

// ErrNotFound is wrapped by the error for a job or run that is not there.
var ErrNotFound = errors.New("not found")

// Handler serves the view to those whom the door lets in.
func Handler(door Door, now func() time.Time) http.Handler {
	mux := http.NewServeMux()
	const job, run = "/api/jobs/{namespace}/{job}", "/api/jobs/{namespace}/{job}/runs/{id}"
	route := func(pattern string, answer func(*call) (any, error)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			c := &call{Request: r, ref: page.Ref{Namespace: r.PathValue("namespace"), Job: r.PathValue("job")}, id: r.PathValue("id"), now: now()}
			r.Body = http.MaxBytesReader(w, r.Body, rejects.MaxEditBytes)
			var body any
			var err error
			if c.source, err = door.Source(r); err == nil {
				if err = c.checkNames(); err == nil {
					body, err = answer(c)
				}
			}
			reply(w, r, body, err)
		})
	}
	route("GET /api/session", func(c *call) (any, error) { return c.source.Session(c.Context()) })
	route("GET /api/overview", (*call).overview)
	route("GET "+job, (*call).job)
	route("POST "+job+"/plan", (*call).plan)
	route("POST "+job+"/runs", (*call).launch)
	route("GET "+run, func(c *call) (any, error) {
		return c.source.Run(c.Context(), c.ref, c.id, c.URL.Query().Get("request"))
	})
	route("GET "+run+"/logs", func(c *call) (any, error) {
		logs, err := c.source.Logs(c.Context(), c.ref, c.id)
		return append([]page.Log{}, logs...), err
	})
	// It is a POST because it starts a run.
	route("POST "+run+"/rejects", func(c *call) (any, error) { return c.source.Rejects(c.Context(), c.ref, c.id) })
	route("POST "+run+"/actions", (*call).act)
	route("GET /api/", func(*call) (any, error) { return nil, ErrNotFound })
	mux.Handle("GET /", door.Pages(assets()))
	return guard(door, mux)
}

// call is one request of the browser's code.
type call struct {
	*http.Request
	source Source
	ref    page.Ref
	id     string
	now    time.Time
}

// checkNames keeps what is no name out of paths, selectors and command lines.
func (c *call) checkNames() error {
	query := c.URL.Query()
	for _, name := range []string{c.ref.Namespace, c.ref.Job, c.id, query.Get("request"), query.Get("namespace")} {
		if name != "" && len(validation.IsDNS1123Subdomain(name)) > 0 {
			return fmt.Errorf("%q: %w, as a name has only small letters, digits, dots and hyphens", name, ErrNotFound)
		}
	}
	return nil
}

func (c *call) overview() (any, error) {
	listing, err := c.source.Histories(c.Context(), page.Ref{Namespace: c.URL.Query().Get("namespace")})
	overview := page.NewOverview(listing.Histories, c.now)
	overview.Limited, overview.Namespaces = listing.Limited, listing.Namespaces
	return overview, err
}

// histories returns those of the job's namespace, and its own.
func (c *call) histories() ([]*page.History, *page.History, error) {
	listing, err := c.source.Histories(c.Context(), c.ref)
	if err != nil {
		return nil, nil, err
	}
	all := slices.DeleteFunc(listing.Histories, func(h *page.History) bool { return h.Namespace != c.ref.Namespace })
	at := slices.IndexFunc(all, func(h *page.History) bool { return h.Ref == c.ref })
	if at < 0 {
		return nil, nil, fmt.Errorf("job %s in namespace %s: %w", c.ref.Job, c.ref.Namespace, ErrNotFound)
	}
	return all, all[at], nil
}

func (c *call) job() (any, error) {
	all, _, err := c.histories()
	if err != nil {
		return nil, err
	}
	rights, err := c.source.Rights(c.Context(), c.ref)
	query := c.URL.Query()
	filter := page.Filter{Day: query.Get("day"), Result: page.Result(query.Get("result"))}
	filter.Page, _ = strconv.Atoi(query.Get("page")) // By default the first.
	return page.NewJob(c.ref, all, filter, rights, c.now), err
}

func (c *call) form() (form page.Form, _ *page.History, _ error) {
	if err := json.NewDecoder(c.Body).Decode(&form); err != nil {
		return form, nil, err
	}
	_, history, err := c.histories()
	if err == nil && history.Definition == nil {
		err = errors.New(history.Problem)
	}
	return form, history, err
}

func (c *call) plan() (any, error) {
	form, history, err := c.form()
	if err != nil {
		return nil, err
	}
	return form.Plan(history, c.now), nil
}

func (c *call) launch() (any, error) {
	form, history, err := c.form()
	if err != nil {
		return nil, err
	}
	runs, err := form.Runs(history.Definition, c.now)
	if err != nil {
		return nil, err
	}
	// A backfill is not left half created because the browser went away.
	name, err := c.source.Launch(context.WithoutCancel(c.Context()), c.ref, runs)
	return page.Started{Name: name}, err
}

func (c *call) act() (any, error) {
	var action page.Action
	if err := json.NewDecoder(c.Body).Decode(&action); err != nil {
		return nil, err
	}
	if !slices.Contains(page.Verbs(), action.Verb) {
		return nil, fmt.Errorf("%q is not an action", action.Verb)
	}
	name, err := c.source.Act(c.Context(), c.ref, c.id, action)
	return page.Started{Name: name}, err
}

// reply tags its answer, so that a browser which asks again is sent only one that differs.
func reply(w http.ResponseWriter, r *http.Request, body any, err error) {
	var text []byte
	if err == nil {
		text, err = json.Marshal(body)
	}
	if err != nil {
		http.Error(w, err.Error(), statusOf(r, err))
		return
	}
	tag := fmt.Sprintf(`"%.12x"`, sha256.Sum256(text))
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("ETag", tag)
	if r.Header.Get("If-None-Match") == tag {
		w.WriteHeader(http.StatusNotModified)
		return
	}
	_, _ = w.Write(text) // The browser asks again.
}

func statusOf(r *http.Request, err error) int {
	switch {
	case errors.Is(err, errNoToken) || errors.Is(err, errNoBearer) || apierrors.IsUnauthorized(err):
		return http.StatusUnauthorized
	case apierrors.IsForbidden(err):
		return http.StatusForbidden
	case errors.Is(err, ErrNotFound) || apierrors.IsNotFound(err):
		return http.StatusNotFound
	case r.Method == http.MethodPost:
		return http.StatusUnprocessableEntity
	}
	return http.StatusBadGateway
}
