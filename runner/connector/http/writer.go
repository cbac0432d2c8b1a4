package http

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"

	"golang.org/x/net/http/httpguts"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/connector/outbox"
	"github.com/tranche-dev/tranche/runner/record"
)

// NewWriter returns a writer that sends a request an item, in order.
func NewWriter(address string, o options.HTTPWriter, source record.Source, env connector.Env) (runner.Writer[record.Record], error) {
	o.Method, o.IDHeader = cmp.Or(o.Method, http.MethodPost), cmp.Or(o.IDHeader, "Idempotency-Key")
	if !httpguts.ValidHeaderFieldName(string(o.IDHeader)) {
		return nil, errors.New("idHeader: a name holds no spaces, colons or other separators")
	}
	config := outbox.Config{Source: source, Env: env, Target: fmt.Sprint(o.Connection, o.Method, o.Path, o.Query, o.JSON), ID: o.ID, Window: 1}
	return outbox.NewWriter(&poster{address: address, options: o, env: env}, config), nil
}

type poster struct {
	address string
	options options.HTTPWriter
	env     connector.Env
	client  *Client
}

func (p *poster) Open(_ context.Context, item *record.Schema) (err error) {
	p.client, err = NewClient(p.address, p.options.HTTP, p.options.Pace, item, p.env)
	return err
}

func (*poster) Close() error { return nil }

func (p *poster) Render(ctx context.Context, item record.Record, id string) (*http.Request, error) {
	var body []byte
	if o := p.options; len(o.JSON) == 0 && o.Method != http.MethodGet && o.Method != http.MethodDelete {
		body = item.AppendJSON(nil)
	}
	request, err := p.client.Request(ctx, item, body)
	if err != nil {
		return nil, err
	} else if !httpguts.ValidHeaderFieldValue(id) {
		return nil, runner.BadItem(errors.New("id: it holds a line break or another control character"))
	}
	request.Header.Set(string(p.options.IDHeader), id)
	return request, nil
}

func (p *poster) Send(ctx context.Context, letters []outbox.Letter[*http.Request]) error {
	letter := &letters[0]
	reply, err := p.client.Do(ctx, letter.Message, 0)
	switch letter.Delivered = err == nil; reply.Status {
	case http.StatusBadRequest, http.StatusConflict, http.StatusPreconditionFailed, http.StatusRequestEntityTooLarge,
		http.StatusRequestURITooLong, http.StatusUnprocessableEntity:
		letter.Refused = err
	case http.StatusNotFound, http.StatusGone:
		if outbox.PerItem(p.options.Path) {
			letter.Refused = err
		}
	}
	return err
}
