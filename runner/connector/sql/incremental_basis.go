package sql

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/tranche-dev/tranche/internal/connect/bookmark"
	"github.com/tranche-dev/tranche/internal/inherit"
	"github.com/tranche-dev/tranche/internal/ledger"
	"github.com/tranche-dev/tranche/runner"
)

// basis is what a position rests on. If that changes, a step that only overwrites reads everything again,
// which can do no harm. One that appends must ask.
type basis struct {
	// Order is a digest of the cursor and the keys, Source of the query and its database, and Target of where the rows go.
	Order  string `json:"order,omitempty"`
	Source string `json:"source,omitempty"`
	Target string `json:"target,omitempty"`
	From   string `json:"from,omitempty"`
	// Filled is set once items were written.
	Filled bool `json:"filled,omitempty"`
	// The user has confirmed these, once and for all: the target may be found empty, the source may lose
	// its highest rows, and no load uses the cursor value of an earlier one.
	Drained bool `json:"drained,omitempty"`
	Shrinks bool `json:"shrinks,omitempty"`
	Final   bool `json:"final,omitempty"`
}

const orBeginAgain = "to read again from some value of the cursor, give that as incremental.from"

func (r *IncrementalReader) basis() basis {
	return basis{
		Order:  ledger.Digest(fmt.Sprintf("%q %q", r.opts.Cursor, r.plain.keys)),
		Source: ledger.Digest(fmt.Sprintf("%q %q %q", r.Ends.Source, r.plain.query, appendIdentity(nil, r.at.Args))),
		Target: ledger.Digest(r.Ends.Target), From: r.opts.From,
	}
}

// beginAgain forgets what earlier runs have read.
func (r *IncrementalReader) beginAgain(ctx context.Context, because string) {
	if because != "" && r.opts.From != "" {
		runner.Note(ctx, because+", so the rows are read again from "+r.opts.From)
	} else if because != "" {
		runner.Note(ctx, because+", so all rows are read again")
	}
	r.at.Memory, _ = firstMemory(r.opts.From) // It was checked.
	r.at.Basis, r.at.Pass, r.at.Again = r.basis(), nil, false
}

// checkBasis makes sure that the position which the last run left holds for this one.
func (r *IncrementalReader) checkBasis(ctx context.Context, emptied bool) (err error) {
	if r.appends {
		if err := r.refuseVolatile(); err != nil {
			return err
		}
	}
	was, now := &r.at.Basis, r.basis()
	var changes []string
	if was.Source != now.Source {
		changes = append(changes, "query, arguments or source")
	}
	if was.Target != now.Target {
		changes, emptied, was.Filled = append(changes, "target"), false, false
	}
	const reordered = "the reader's cursor or keys have changed"
	edited := "the step has another " + strings.Join(changes, ", and another ") + " than in its last run"
	switch {
	case was.Order == "":
		r.beginAgain(ctx, "")
		return r.checkUnused(ctx)
	case now.From != "" && now.From != was.From:
		r.beginAgain(ctx, "incremental.from has changed")
	case was.Order != now.Order && r.appends:
		err = runner.WithReason(runner.ReasonDefinitionChanged,
			fmt.Errorf("%s, so it cannot tell which rows it has written; change them back; or, %s", reordered, orBeginAgain))
	case was.Order != now.Order:
		r.beginAgain(ctx, reordered)
	case emptied && !was.Drained && (!r.appends || inherit.Restarted(ctx)):
		r.beginAgain(ctx, bookmark.TableEmptied)
	case emptied && !was.Drained:
		err = inherit.Confirm(ctx, runner.ReasonCheckpointLost, fmt.Sprintf("%s; read everything again with restartFrom: %s; "+
			"if another program takes the rows out", bookmark.TableEmptied, runner.StepFrom(ctx).Name), "drained")
		was.Drained = true
	}
	switch {
	case err != nil, was.Source == now.Source && was.Target == now.Target:
	case r.appends:
		err = inherit.Confirm(ctx, runner.ReasonDefinitionChanged, edited+"; undo that; "+orBeginAgain+
			"; if it is enough to write the rows that change from the last run on", was.Source+was.Target+now.Source+now.Target)
	default:
		r.beginAgain(ctx, edited)
	}
	was.Source, was.Target, was.From = now.Source, now.Target, now.From
	return err
}

// checkUnused asks before a step without a position appends to what may be its own output.
// An edit of its writers or of the job's name leaves the position behind, as does moving a table.
func (r *IncrementalReader) checkUnused(ctx context.Context) error {
	if !r.appends || r.Ends.Used == nil {
		return nil
	}
	used, err := r.Ends.Used(ctx)
	if used == "" || err != nil {
		return err
	}
	return inherit.ConfirmOnce(ctx, runner.ReasonCheckpointLost, "the step finds no position, though "+used+", so it could write rows twice; "+
		"if the job's name or the step's writers were edited, undo that; to begin at some value of the cursor, give that as "+
		"incremental.from; if the rows that it would read are not there yet", r.at.Basis.Source+r.at.Basis.Target+r.opts.From)
}

// checkNotBehind notices a source whose numbers have begun again, as after a restore.
func (r *IncrementalReader) checkNotBehind(ctx context.Context, top point) error {
	start, _ := firstMemory(r.opts.From)
	floor := r.at.Memory.Floor
	if r.cursor.times || top == nowhere || top >= floor || floor == start.Floor || r.at.Basis.Shrinks {
		return nil
	}
	behind := fmt.Sprintf("the highest %s is %d, though earlier runs have read beyond %d", r.cursor.name, top, floor)
	if !r.appends {
		r.beginAgain(ctx, behind)
		return nil
	}
	err := inherit.Confirm(ctx, runner.ReasonInputChanged, behind+"; "+orBeginAgain+"; if rows have only left the query's result", "shrinks")
	r.at.Basis.Shrinks = err == nil
	return err
}

var (
	volatileWord = regexp.MustCompile(`^(CURRENT_(DATE|TIME|TIMESTAMP)|LOCALTIME|LOCALTIMESTAMP|UTC_(DATE|TIME|TIMESTAMP))$`)
	volatileCall = regexp.MustCompile(`^(NOW|(CLOCK|STATEMENT|TRANSACTION)_TIMESTAMP|SYSDATE|CURDATE|RAND|RANDOM|UUID|GEN_RANDOM_UUID)$`)
)

// refuseVolatile refuses a column that would make a row look changed in every run.
func (r *IncrementalReader) refuseVolatile() error {
	tokens := r.cursor.all.syntax.Tokens(r.plain.query)
	depth, selecting := 0, false
	for i, token := range tokens {
		called := i+1 < len(tokens) && tokens[i+1].Word == "("
		switch {
		case token.Word == "(":
			depth++
		case token.Word == ")":
			depth--
		case depth == 0 && (token.Word == "SELECT" || token.Word == "FROM"):
			selecting = token.Word == "SELECT"
		case selecting && (volatileWord.MatchString(token.Word) || called && volatileCall.MatchString(token.Word)):
			return fmt.Errorf("query: with %s among its columns, rows would look changed to the next run and be written twice; "+
				"compute that value in a set processor", r.plain.query[token.Start:token.End])
		}
	}
	return nil
}
