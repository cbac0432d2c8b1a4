package transform

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/tranche-dev/tranche/internal/file/fileset"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector/sql"
	"github.com/tranche-dev/tranche/runner/record"
)

// streamedGroups groups rows that are known to be together, without sorting them. Its state is theirs, before the next group.
type streamedGroups struct {
	*grouping
	in       *input
	bookmark bookmark
	// order is nil if the query itself keeps each group's rows together. Then the only key
	// that can come again is the last committed one, in a row that was added since.
	order     *order
	committed []byte

	open         group
	openKey, key []byte
	// held is all the memory that the open group's rows keep alive.
	held  int
	ended bool
}

// streamGroups opens the input. If that must be sorted instead, it returns only the state from which to do so.
// Groups that list their rows are worth a first pass to find out: they keep the input's order, and may be larger.
func streamGroups(
	ctx, stoppable context.Context, in *input, opts Options, state runner.State, show func(runner.Progress),
) (_ *streamedGroups, from runner.State, err error) {
	query, isQuery := in.stream.(*sql.Reader)
	mayCheck := opts.GroupBy.Into != "" || state != nil
	if !mayCheck && (!isQuery || in.Unordered) {
		return nil, nil, nil
	}
	if err := in.open(ctx, rowsState(state)); err != nil {
		return nil, nil, err
	}
	fieldless := in.schema.Len() == 0
	in.assume(opts.GroupBy.Keys...)
	g := &streamedGroups{in: in, bookmark: bookmarkOf(in.stream)}
	g.grouping, err = newGrouping(*opts.GroupBy, in.schema, fieldless, opts.Compile, streamedLimit)
	switch {
	case err != nil:
		return nil, nil, err
	case isQuery && query.Gathers(opts.GroupBy.Keys):
		g.committed = appendKeys(nil, query.Last(opts.GroupBy.Keys))
	case in.idle():
	case !mayCheck:
		return nil, nil, nil
	default:
		from, err = g.checkAhead(stoppable, opts.Memory, show)
		if errors.Is(err, errScattered) && state == nil {
			return nil, from, nil
		} else if err != nil {
			return nil, nil, err
		}
		if err := in.open(ctx, from); err != nil {
			g.order.close()
			return nil, nil, err
		}
	}
	return g, nil, g.bookmark.note(ctx)
}

// checkAhead reads the whole input, also what is committed, before anything more is written. It closes the input, and returns where it was.
func (g *streamedGroups) checkAhead(ctx context.Context, memory int, show func(runner.Progress)) (here runner.State, err error) {
	here, err = g.in.save(ctx)
	var beginning runner.State
	if err == nil {
		beginning, err = g.beginning()
	}
	if err := cmp.Or(err, g.in.close()); err != nil {
		return nil, err
	}
	var next *outline
	err = passOver(ctx, g.in, g.opts.Keys, here, func(runner.Progress) {})(func(group *outline) error {
		next = &outline{key: bytes.Clone(group.key), rows: group.rows, where: group.where}
		return errEnough
	})
	if err != nil && !errors.Is(err, errEnough) {
		return nil, err
	}
	g.order, err = checkOrder(ctx, passOver(ctx, g.in, g.opts.Keys, beginning, show), g.opts.Keys, next, memory)
	return here, err
}

// beginning is the state before the first row. A nil one could match other files by now, or give a query other arguments.
func (g *streamedGroups) beginning() (runner.State, error) {
	if query, ok := g.in.stream.(*sql.Reader); ok {
		return query.Beginning()
	}
	if files := filesOf(g.in.stream); files != nil {
		return files.Beginning()
	}
	return nil, nil
}

// read returns an item or a bad one, with its origin and weight.
func (g *streamedGroups) read(ctx context.Context) (_ record.Record, weight int, _ error) {
	for !g.ended {
		if err := cmp.Or(ctx.Err(), g.bookmark.note(ctx)); err != nil {
			return record.Record{}, 0, err
		}
		var r reading
		err := g.in.next(ctx, &r)
		done, held := g.open, g.held
		switch err {
		case io.EOF: //nolint:errorlint // A wrapped EOF is a lost connection.
			err = g.finish(ctx)
		case nil:
			err = g.add(ctx, &r)
		}
		if err != nil {
			return record.Record{Origin: r.Origin}, 0, err
		}
		if done.values != nil && (g.ended || &done.values[0] != &g.open.values[0]) {
			item, err := g.item(done)
			return item, max(held, item.Weight()), err
		}
	}
	return record.Record{}, 0, io.EOF
}

// add begins a new group if the reading has another key.
func (g *streamedGroups) add(ctx context.Context, r *reading) error {
	share, err := g.shareOf(ctx, r)
	if err != nil {
		return err
	}
	keys := share[:len(g.columns)]
	g.key = appendKeys(g.key[:0], keys)
	if !bytes.Equal(g.key, g.openKey) {
		g.open, g.held, g.openKey, g.key = group{}, 0, g.key, g.openKey
		if err := g.admit(&outline{key: g.openKey, values: keys, where: r.Origin}); err != nil {
			return err
		}
	}
	if !share[g.width].IsNull() {
		g.held += rowBytes + g.in.weight(r)
	}
	return g.merge(&g.open, share, r.Origin)
}

// admit checks the order once more, as the input may have changed since the first pass.
func (g *streamedGroups) admit(group *outline) error {
	if bytes.Equal(group.key, g.committed) {
		return errSplit
	}
	if g.order == nil {
		return nil
	}
	err := g.order.add(group)
	if errors.Is(err, errDescends) {
		return errMoved
	}
	return err
}

func (g *streamedGroups) finish(ctx context.Context) error {
	if g.order != nil {
		defer g.order.close()
		if err := g.order.end(ctx); err != nil {
			return err
		}
	}
	g.ended = true
	return g.bookmark.note(ctx)
}

// bookmark is where the rows stood before the last one was read. Only that row shows
// that a group has ended, so it is noted at every row.
type bookmark struct {
	stream runner.Stream
	// noter, if the stream is one, spares saving a state that will not be asked for.
	noter noter
	saved runner.State
}

type noter interface {
	Note()
	Noted() (runner.State, error)
}

func bookmarkOf(stream runner.Stream) bookmark {
	if files := filesOf(stream); files != nil {
		return bookmark{noter: files}
	} else if query, ok := stream.(*sql.Reader); ok {
		return bookmark{noter: query}
	}
	return bookmark{stream: stream}
}

// filesOf goes by the stream's own type: one that embeds a reader may have another state.
func filesOf(stream runner.Stream) *fileset.Reader {
	switch reader := stream.(type) {
	case *fileset.Reader:
		return reader
	case *fileset.FileReader:
		return reader.Reader
	}
	return nil
}

func (b *bookmark) note(ctx context.Context) (err error) {
	if b.noter != nil {
		b.noter.Note()
	} else {
		b.saved, err = b.stream.Save(ctx)
	}
	return err
}

func (b *bookmark) state() (runner.State, error) {
	if b.noter != nil {
		return b.noter.Noted()
	}
	return b.saved, nil
}
