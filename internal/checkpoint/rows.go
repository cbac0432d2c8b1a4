package checkpoint

import (
	"encoding/json"
	"fmt"

	"github.com/tranche-dev/tranche/internal/failure"
)

// The kinds of row. Each function takes the key of any row of an instance. Only a step's row and an erasure's commit with records.

// StepRow holds the position of one visit of a step, or of the part that the key names.
func StepRow(key Key, step string, visit int) Key {
	key.Step, key.Visit = step, visit
	return key
}

// InstanceRow says that an instance has completed, or that its run took up another instance.
func InstanceRow(key Key, instance string) Key {
	return Key{Namespace: key.Namespace, Job: key.Job, Instance: instance, Visit: 1}
}

// SummaryRow holds as much of an instance's ledger as lets another ledger go on from it.
func SummaryRow(key Key, instance string) Key {
	key = InstanceRow(key, instance)
	key.Partition = "summary"
	return key
}

// ErasureRow says that the rows of some of an instance's visits have been deleted. It commits with that deletion.
func ErasureRow(key Key, visitsDigest string) Key {
	key = InstanceRow(key, key.Instance)
	key.Partition = "erasure " + visitsDigest
	return key
}

// IndexRow lists the instances that were launched with a value.
func IndexRow(key Key, valueDigest string) Key {
	key = InstanceRow(key, "history")
	key.Partition = valueDigest
	return key
}

// StateRow holds the values that each completed instance hands to the next.
func StateRow(key Key) Key { return InstanceRow(key, "state") }

// SharedRow says in which instance a step's reader last advanced, if all its instances read one input, such as a drop folder.
func SharedRow(key Key, name string) Key {
	key.Instance = "*"
	return StepRow(key, name, 1)
}

// OwnersRow says which step has each shared row, since steps get renamed.
func OwnersRow(key Key) Key { return SharedRow(key, "*") }

// Format is the version of the rows and ledgers that this engine writes.
const Format = 2

// Stage is how far a row has come. Each is committed before the next begins.
type Stage string

const (
	// Working means that more data may follow.
	Working Stage = ""
	// Sealed means that all data is committed or staged, and only publishing is left.
	Sealed Stage = "sealed"
	// Finished means that all is published.
	Finished Stage = "completed"
)

// header is the protocol's part of a row's JSON object. The other members are its user's.
type header struct {
	Format int   `json:"format"`
	Stage  Stage `json:"stage,omitempty"`
}

// encode takes data that is a JSON object with at least one member.
func encode[D any](data D, stage Stage) ([]byte, error) {
	members, err := json.Marshal(data)
	if err != nil {
		return nil, fmt.Errorf("a component's state is not JSON: %w", err)
	}
	object, err := json.Marshal(header{Format, stage})
	object[len(object)-1] = ','
	return append(object, members[1:]...), err
}

// Decode returns what a row holds. One that was never committed has the zero D.
func Decode[D any](row Row) (data D, stage Stage, err error) {
	if len(row.Data) == 0 {
		return data, Working, nil
	}
	var h header
	err = json.Unmarshal(row.Data, &h)
	if h.Format > Format {
		return data, Working, failure.Errorf(failure.CheckpointLost,
			"the checkpoint has format %d and this runner reads up to %d; use a newer runner", h.Format, Format)
	}
	if err == nil {
		err = json.Unmarshal(row.Data, &data)
	}
	if err != nil {
		return data, Working, failure.Errorf(failure.CheckpointLost, "the checkpoint is damaged: %w", err)
	}
	return data, h.Stage, nil
}
