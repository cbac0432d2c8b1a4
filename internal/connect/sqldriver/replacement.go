package sqldriver

import (
	"context"
	"fmt"

	"github.com/tranche-dev/tranche/runner/record"
)

// Replaceable is the part of a [Table] that takes the rows of a staging table.
type Replaceable interface {
	// CheckReplace fails if deleting rows might change others, apart from those of the tables that lose all their rows.
	// The session is of the driver that made the table.
	CheckReplace(ctx context.Context, session Session, emptied []Table) error
	// CreateStaging makes a table with the same columns and as many of the constraints as it can, and conceals it.
	CreateStaging(ctx context.Context, name TableName) error
	// Conceal keeps another table from those who may not read this one, and from replication.
	Conceal(ctx context.Context, name TableName) error
	// Replacement says how to replace a slice of the rows by those of a staging table, which has the bindings' columns.
	Replacement(staging TableName, bindings []Binding, slice Slice) Replacement
	// AdvanceCounters moves the columns' sequences past the table's rows.
	AdvanceCounters(ctx context.Context, session Session) error
}

// Slice is the rows that a condition selects. Without one, it is all.
type Slice struct {
	Condition string
	Args      []record.Value
}

// Where returns the slice's clause. The condition has lines of its own, as it may end in a comment.
func (s Slice) Where() string {
	if s.Condition == "" {
		return ""
	}
	return " WHERE (\n" + s.Condition + "\n)"
}

// Replacement is the SQL of a replacement that differs between databases.
type Replacement struct {
	// Lock, if any, keeps out other writers but not readers.
	Lock string
	// Latest, if any, ends a SELECT so that it waits for other writers and sees their rows.
	Latest string
	// BeforeDelete, if any, runs before the old rows are deleted.
	BeforeDelete func(context.Context, Session) error
	// Overriding, if any, lets an INSERT write identity columns.
	Overriding string
	// OnConflict makes that INSERT an upsert, if some bindings are keys.
	OnConflict string
}

// CascadeError says that a table's rows cannot be replaced, because of a foreign key of the dependent table.
type CascadeError struct {
	Target    TableName
	Dependent string
}

func (e *CascadeError) Error() string {
	return fmt.Sprintf("replacing the rows of %s would change those of %s through its foreign key's ON DELETE; use mode: Upsert",
		e.Target, e.Dependent)
}
