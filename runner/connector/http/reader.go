package http

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/connector/document"
	"github.com/tranche-dev/tranche/runner/connector/format"
	"github.com/tranche-dev/tranche/runner/record"
)

const maxPageBytes = 16 << 20

// Reader yields the items of a JSON API's pages. It is a [runner.Stream],
// [runner.Guarantor], [runner.Locator], [runner.Weigher] and [record.Source].
type Reader struct {
	*document.Picker
	options options.HTTPReader
	client  *Client
	pager   pager

	at    position
	items []record.Value
	// next is the following page's token, and digest covers the items taken from this one.
	next   string
	digest xxhash.Digest
	// seen has digests of tokens and of numbered pages, which an API that ignores the paging repeats.
	seen   map[uint64]bool
	weight int
}

type position struct {
	Token string `json:"token,omitempty"`
	Page  int    `json:"page"`
	Taken int    `json:"taken"`
	// Digest tells whether the page still begins with what was taken from it.
	Digest uint64 `json:"digest,string"`
	Ended  bool   `json:"ended,omitempty"`
}

// NewReader returns a reader of an API.
func NewReader(address string, o options.HTTPReader, env connector.Env) (r *Reader, err error) {
	r = &Reader{options: o}
	if r.Picker, err = document.NewPicker(o.Fields); err != nil {
		return nil, err
	}
	if r.client, err = NewClient(address, options.HTTP{Path: o.Path, Query: o.Query, Headers: o.Headers, Timeout: o.Timeout}, o.Pace, nil, env); err != nil {
		return nil, err
	}
	r.pager = pager{Paging: *cmp.Or(o.Paging, &options.Paging{}), base: r.client.base}
	return r, CheckPaging(o.Paging)
}

// Guarantee implements [runner.Guarantor]. A page that has changed is read again whole.
func (*Reader) Guarantee() runner.Guarantee { return runner.AtLeastOnce }

// Location implements [runner.Locator].
func (r *Reader) Location() runner.Location {
	return runner.Location{Source: fmt.Sprint("page ", r.at.Page), Line: int64(r.at.Taken)}
}

// Weight implements [runner.Weigher].
func (r *Reader) Weight() int { return r.weight }

// Open implements [runner.Stream].
func (r *Reader) Open(ctx context.Context, state runner.State) error {
	saved := position{Page: 1}
	if state != nil {
		if err := json.Unmarshal(state, &saved); err != nil {
			return runner.WithReason(runner.ReasonCheckpointLost, err)
		}
	}
	if r.at, r.items, r.next, r.seen = saved, nil, "", map[uint64]bool{}; saved.Ended {
		return nil
	}
	if err := r.fetch(ctx, saved.Token, saved.Page); err != nil {
		return err
	}
	for r.at.Taken < min(saved.Taken, len(r.items)) {
		r.take()
	}
	if r.at.Digest != saved.Digest {
		runner.Logger(ctx).WarnContext(ctx, "the page has changed, and is read again from its start", "page", saved.Page)
		r.at.Taken, r.at.Digest = 0, 0
		r.digest.Reset()
	}
	return nil
}

func (r *Reader) fetch(ctx context.Context, token string, page int) error {
	request, err := r.client.Request(ctx, record.Record{}, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Accept", cmp.Or(request.Header.Get("Accept"), "application/json"))
	r.pager.firstPath = request.URL.Path
	if request.URL, err = r.pager.locate(request.URL, token); err != nil {
		return err
	}
	reply, err := r.client.Do(ctx, request, maxPageBytes)
	if err != nil {
		return err
	}
	body, items, err := r.parse(reply)
	if err == nil {
		r.next, err = r.pager.next(request.URL, token, reply, body, len(items))
	}
	if err == nil && r.next != "" {
		err = r.checkProgress(items)
	} else if err == nil && page == 1 {
		err = r.pager.checkSingle(body)
	}
	if err != nil {
		return fmt.Errorf("page %d from %s: %w", page, request.URL.Host, err)
	}
	if _, found := document.Find(body, string(r.pager.Next)); page == 1 && r.pager.Next != "" && !found {
		runner.Logger(ctx).WarnContext(ctx, "the first page names no next one; if there are more, check paging.next", "next", r.pager.Next)
	}
	r.at, r.items = position{Token: token, Page: page}, items
	r.digest.Reset()
	return nil
}

func (r *Reader) parse(reply Reply) (body record.Value, items []record.Value, err error) {
	if reply.Status == http.StatusNoContent {
		return body, nil, nil
	}
	if body, err = record.DecodeJSON(strings.TrimPrefix(string(reply.Body), "\ufeff")); err != nil {
		return body, nil, fmt.Errorf("the reply (%s) is not JSON: %w", reply.Header.Get("Content-Type"), err)
	}
	array, found := body, true
	if r.options.At != "" {
		array, found = document.Find(body, string(r.options.At))
	}
	switch {
	case array.Type() == record.List:
		return body, array.List(), nil
	case found && array.IsNull():
		return body, nil, nil
	case body.Type() == record.Object:
		return body, nil, fmt.Errorf("the reply has no array at %q; set at to its place, under one of %s", r.options.At, format.QuoteAll(body.Object().Schema.Names()))
	}
	return body, nil, fmt.Errorf("the reply has no array at %q, and is itself a %s", r.options.At, body.Type())
}

func (r *Reader) checkProgress(items []record.Value) error {
	mark := r.next
	if r.pager.counts() {
		mark = record.ListValue(items).Text()
	}
	digest := xxhash.Sum64String(mark)
	if r.seen[digest] {
		return errors.New("the pages repeat; check paging against the API's documentation")
	}
	r.seen[digest] = true
	return nil
}

func (r *Reader) take() record.Value {
	item := r.items[r.at.Taken]
	_, _ = r.digest.Write(item.AppendJSON(nil))
	r.at.Taken, r.at.Digest, r.weight = r.at.Taken+1, r.digest.Sum64(), item.Weight()
	return item
}

// Read implements [runner.Reader].
func (r *Reader) Read(ctx context.Context) (record.Record, error) {
	for r.at.Taken >= len(r.items) {
		if r.next == "" {
			r.at.Ended = true
			r.WarnOfUnseen(ctx)
			return record.Record{}, io.EOF
		}
		if err := r.fetch(ctx, r.next, r.at.Page+1); err != nil {
			return record.Record{}, err
		}
	}
	item := r.take()
	return r.Pick(item, r.Location())
}

// Save implements [runner.Stream].
func (r *Reader) Save(context.Context) (runner.State, error) { return json.Marshal(r.at) }

// Close implements [runner.Stream].
func (*Reader) Close() error { return nil }
