package postgres

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tranche-dev/tranche/internal/connect/mapping"
	"github.com/tranche-dev/tranche/internal/connect/sqldriver"
)

// feed gives the log up to its end, and then the rows that are still to be copied.
type feed struct {
	sqldriver.Following
	driver *driver
	user   string
	held   int64
	// members are those that the tables have now. present has them by number, and tableOf the tables of those that the place knows.
	members []member
	present map[uint32]*member
	tableOf map[uint32]int

	at  sqldriver.Place
	end uint64
	// again is set if another feed must follow.
	again bool
	// tidy says that no table which is yet to be copied has old rows that refer to others. emptied is set once one was truncated for that.
	tidy, emptied bool

	// session decodes, and asks what the log does not say.
	session *session
	conn    *pgconn.PgConn
	stream  *stream
	layouts map[uint32]*layout
	// step counts two for each message of the transaction, which gives at most two changes. second is the later of those.
	step   int64
	second *sqldriver.Change

	// vouched is a snapshot that has the values which the log omits.
	vouched  *session
	snapshot *session
	// copying is set once every member has a mark, and uncopied are those whose turn has not come.
	copying  bool
	uncopied []member
	pass     *pass
}

func (f *feed) Held() int64 { return f.held }

// InTransaction also holds during a copy, so that a small table is never seen half filled.
func (f *feed) InTransaction() bool { return f.at.Given > 0 || f.emptied || f.Mirrors && f.copying }

func (f *feed) Place() (sqldriver.Place, error) {
	if f.pass == nil || f.pass.last == nil {
		return f.at, nil
	}
	key, err := keyTexts(&f.Tables[f.pass.Root], f.pass.last)
	f.pass.mark.After = mapping.Each(key, func(text []byte) string { return string(text) })
	return f.at, err
}

func (f *feed) Close() {
	f.hangUp()
	if f.pass != nil {
		f.pass.cancel()
		_, _ = f.pass.rows.Close() // It is cancelled.
	}
	for _, s := range []*session{f.session, f.vouched, f.snapshot} {
		if s != nil {
			s.Close(context.Background())
		}
	}
}

func (f *feed) hangUp() {
	if f.stream != nil {
		f.stream.stop()
	}
	if f.conn != nil {
		ctx, cancel := context.WithTimeout(context.Background(), cleanupTimeout)
		defer cancel()
		_ = f.conn.Close(ctx) // The server frees the slot either way.
	}
	f.conn, f.stream = nil, nil
}

func (f *feed) endStream() {
	f.hangUp()
	f.at.LSN, f.at.Given = max(f.at.LSN, f.end), 0
}

func (f *feed) Next(ctx context.Context) (change sqldriver.Change, err error) {
	for found := false; !found && err == nil; {
		switch {
		case f.stream == nil:
			change, found, err = f.fromSnapshot(ctx)
		case f.tidy:
			change, found, err = f.fromLog(ctx)
		default:
			change = f.emptyChildren()
			found, f.emptied = change.Tables != nil, f.emptied || change.Tables != nil
		}
	}
	if err == nil && change.Values != nil {
		f.Tables[change.Table].Empty = false
	}
	return change, err
}

// emptyChildren truncates the tables that are yet to be copied and refer to others, whose rows the log may delete before then.
func (f *feed) emptyChildren() (change sqldriver.Change) {
	for i := range f.Tables {
		if child := &f.Tables[i]; child.Parents != nil && !child.Empty && f.at.Tables[child.Label] == nil {
			change.Operation, change.Tables, child.Empty = sqldriver.Truncate, append(change.Tables, i), true
		}
	}
	f.tidy = true
	return change
}

// fromLog takes one message.
func (f *feed) fromLog(ctx context.Context) (change sqldriver.Change, found bool, err error) {
	if f.second != nil {
		change, f.second = *f.second, nil
		return change, change.Operation != "", f.advance(ctx)
	}
	message, err := f.stream.next(ctx)
	switch message := message.(type) {
	case nil:
		if err == nil {
			f.endStream()
		}
	case *pglogrepl.BeginMessage:
		f.at.Last, f.at.LastTime = uint64(message.FinalLSN), message.CommitTime.UnixMicro()
		if f.step = 0; uint64(message.FinalLSN) != f.at.LSN {
			f.at.LSN, f.at.Given = uint64(message.FinalLSN), 0
		}
	case *pglogrepl.CommitMessage:
		f.at.LSN, f.at.Given = uint64(message.TransactionEndLSN), 0
	case *pglogrepl.RelationMessage:
		f.layOut(message)
	case *pglogrepl.InsertMessage, *pglogrepl.UpdateMessage, *pglogrepl.DeleteMessage, *pglogrepl.TruncateMessage:
		if f.step += 2; f.step <= f.at.Given {
			break
		}
		var first *sqldriver.Change
		first, change, err = f.changesOf(ctx, message)
		switch {
		case errors.Is(err, errRewound):
			err = nil
		case err != nil:
		case first != nil && f.at.Given < f.step-1:
			f.at.Given, f.second = f.step-1, new(change)
			return *first, true, nil
		default:
			return change, change.Operation != "", f.advance(ctx)
		}
	}
	return change, false, err
}

// advance moves the place past the message, and past its transaction if that ends here.
func (f *feed) advance(ctx context.Context) error {
	f.at.Given = f.step
	message, err := f.stream.peek(ctx)
	if commit, ends := message.(*pglogrepl.CommitMessage); ends {
		f.at.LSN, f.at.Given = uint64(commit.TransactionEndLSN), 0
	}
	return err
}

// fromSnapshot takes one step of the copying.
func (f *feed) fromSnapshot(ctx context.Context) (change sqldriver.Change, found bool, err error) {
	switch {
	case f.pass != nil && f.pass.rows.NextRow():
		f.pass.last = f.snapshot.decodeRow(f.pass.rows.FieldDescriptions(), f.pass.rows.Values())
		return sqldriver.Change{Operation: f.pass.mark.Pass, Table: f.pass.Root, Values: f.pass.last}, true, nil
	case f.pass != nil:
		_, err = f.pass.rows.Close()
		if err = f.snapshot.Classify(err); err == nil {
			f.pass.cancel()
			f.pass.mark.Pass, f.pass.mark.After, f.pass = "", nil, nil
		}
	case len(f.uncopied) > 0:
		m := &f.uncopied[0]
		if mark := f.at.Tables[f.Tables[m.Root].Label][m.OID]; mark.Pass != "" {
			f.pass, err = f.snapshot.beginPass(ctx, &f.Tables[m.Root], m, mark)
		}
		f.uncopied = f.uncopied[1:]
	case f.copying && f.again, f.snapshot == nil && f.mustCopy():
		err = sqldriver.ErrFollowAgain
	case f.copying:
		err = io.EOF
	default:
		change = f.beginCopying()
	}
	return change, change.Operation != "", err
}

// beginCopying gives each member a mark, once the rows that have no member any more are accounted for.
func (f *feed) beginCopying() (change sqldriver.Change) {
	for i, followed := range f.Tables {
		marks := f.at.Tables[followed.Label]
		for _, oid := range slices.Sorted(maps.Keys(marks)) {
			if f.present[oid] == nil {
				delete(marks, oid)
				return sqldriver.Change{Operation: sqldriver.TruncatePart, Table: i}
			}
		}
	}
	for i, followed := range f.Tables {
		if f.at.Tables[followed.Label] != nil {
			continue
		}
		f.at.Tables[followed.Label] = map[uint32]*sqldriver.Member{}
		if f.Mirrors && !followed.Empty {
			change.Operation, change.Tables = sqldriver.Truncate, append(change.Tables, i)
		}
	}
	for _, m := range f.members {
		if marks := f.at.Tables[f.Tables[m.Root].Label]; marks[m.OID] == nil {
			marks[m.OID] = m.mark(sqldriver.Insert, nil)
		}
	}
	f.copying, f.uncopied = true, f.members
	return change
}
