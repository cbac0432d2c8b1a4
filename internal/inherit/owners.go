package inherit

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/internal/checkpoint"
	"github.com/tranche-dev/tranche/internal/failure"
	"github.com/tranche-dev/tranche/internal/graph"
	"github.com/tranche-dev/tranche/internal/ledger"
)

// Owners says which step has each of the records that a job's readers keep of their input.
// A record has the name that its step first had, and follows it through renamings.
type Owners map[string]Owner

// Owner is a step, with digests of where it reads and writes.
type Owner struct {
	Step    string `json:"step"`
	Reader  string `json:"reader"`
	Writers string `json:"writers"`
}

// OwnerOf describes a step.
func OwnerOf(n *graph.Node) Owner {
	of := func(prefix string) string {
		pins := maps.Clone(n.Pins)
		maps.DeleteFunc(pins, func(field, _ string) bool { return !strings.HasPrefix(field, prefix) })
		return ledger.Digests(map[string]string{"": fmt.Sprintf("%q", pins)})[""]
	}
	return Owner{n.Name, of("reader"), of("writers")}
}

func (o Owner) sameWork(other Owner) bool {
	return o.Reader == other.Reader && o.Writers == other.Writers
}

// Take returns the name of the running step's record, and notes that it is the step's.
// Exists tells whether there is a record of a name, which may be older than the list.
func (o Owners) Take(ctx context.Context, exists func(name string) (bool, error)) (string, error) {
	s := from(ctx)
	if s == nil {
		return checkpoint.ClaimFrom(ctx).Key.Step, nil
	}
	if s.Checkpoint.Key.Partition != "" {
		return o.of(s.Node.Name)
	}
	return o.take(s, exists)
}

// of returns the name of the record that a step has taken.
func (o Owners) of(step string) (string, error) {
	for name, owner := range o {
		if owner.Step == step {
			return name, nil
		}
	}
	return "", ErrTurnOver
}

func (o Owners) take(s *Step, exists func(name string) (bool, error)) (string, error) {
	name, err := o.find(s, exists)
	if err == nil {
		o[name] = OwnerOf(s.Node)
	}
	return name, err
}

func (o Owners) find(s *Step, exists func(name string) (bool, error)) (string, error) {
	if name, err := o.of(s.Node.Name); err == nil {
		return name, nil
	}
	if _, listed := o[s.Node.Name]; !listed {
		if found, err := exists(s.Node.Name); found || err != nil {
			return s.Node.Name, err
		}
	}
	// A step that has left the job was this one if it wrote to the same place.
	own := OwnerOf(s.Node)
	var same, sameTarget, sameSource []string
	for _, name := range slices.Sorted(maps.Keys(o)) {
		switch owner := o[name]; {
		case s.Graph.ByName[owner.Step] != nil:
		case owner.sameWork(own):
			same = append(same, name)
		case slices.ContainsFunc(s.Graph.Nodes, func(n *graph.Node) bool { return OwnerOf(n).sameWork(owner) }):
		case owner.Writers == own.Writers:
			sameTarget = append(sameTarget, name)
		case owner.Reader == own.Reader:
			sameSource = append(sameSource, name)
		}
	}
	switch doubtful := slices.Concat(same, sameTarget, sameSource); {
	case len(same) == 1, len(same) == 0 && len(sameTarget) == 1:
		s.Log.Info("the step goes on from what it has read under another name", "formerly", o[doubtful[0]].Step)
		return doubtful[0], nil
	case len(doubtful) > 0 && !s.RestartedFrom(s.Node.Name):
		return "", failure.Errorf(failure.DefinitionChanged, "step %q may be the former step %q, whose input it must not read again; "+
			"if it is, rename it in one run and edit it in the next; if it is new, restart with restartFrom: %[1]s",
			s.Node.Name, o[doubtful[0]].Step)
	}
	name := s.Node.Name
	for o[name].Step != "" {
		name += "+"
	}
	return name, nil
}

type ownerList struct {
	Owners Owners `json:"owners"`
}

// sharedKey returns the key of the row that the step's instances share.
func (s *Step) sharedKey(ctx context.Context) (key checkpoint.Key, err error) {
	process, listKey := s.Process(s.Node.Retry), checkpoint.OwnersRow(s.Checkpoint.Key)
	take := func(last ownerList) (ownerList, error) {
		next := ownerList{Owners{}}
		maps.Copy(next.Owners, last.Owners)
		name, err := next.Owners.take(s, func(name string) (bool, error) {
			row, err := checkpoint.Load(ctx, process, s.Node.Store, checkpoint.SharedRow(listKey, name))
			return row.Sequence > 0, err
		})
		key = checkpoint.SharedRow(listKey, name)
		return next, err
	}
	last, err := loadData[ownerList](ctx, s, listKey)
	if err != nil {
		return key, err
	}
	if next, err := take(last); err != nil || maps.Equal(next.Owners, last.Owners) {
		return key, err
	}
	err = checkpoint.Update(ctx, process, s.Node.Store, listKey, take)
	return key, err
}
