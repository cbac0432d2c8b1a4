package ledger

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/internal/failure"
)

// AnyTable is the target of a step whose statements may write to any table. The others begin with [TablePrefix].
const (
	AnyTable    = "the database"
	TablePrefix = "table "
)

// LoadRecord says what a step read and where it wrote, with digests for all but its targets.
type LoadRecord struct {
	Definition string            `json:"definition,omitempty"`
	Source     string            `json:"source,omitempty"`
	Output     string            `json:"output,omitempty"`
	Targets    []string          `json:"targets,omitempty"`
	Overwrites []string          `json:"overwrites,omitempty"`
	Mapping    map[string]string `json:"mapping,omitempty"`
	Remedies   map[string]string `json:"remedies,omitempty"`
	Parameters map[string]string `json:"parameters,omitempty"`
	// Marks name the tables whose rows have the instance's loadId, and Lasting says what else the step does.
	Marks   []string `json:"marks,omitempty"`
	Lasting []string `json:"lasting,omitempty"`
	// Drained is set once the user has confirmed that others take rows out of the targets.
	Drained bool `json:"drained,omitempty"`
}

// WroteTo reports whether the load may have put records in one of the targets.
func (l *LoadRecord) WroteTo(targets []string) bool {
	return slices.ContainsFunc(slices.Concat(l.Targets, l.Overwrites), func(own string) bool {
		return slices.ContainsFunc(targets, func(other string) bool {
			return own == other || own == AnyTable && strings.HasPrefix(other, TablePrefix) ||
				other == AnyTable && strings.HasPrefix(own, TablePrefix)
		})
	})
}

// Digest stands for a text that is only ever compared.
func Digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:6])
}

// Digests replaces each value with a short digest.
func Digests(pins map[string]string) map[string]string {
	const length = 8
	hashed := make(map[string]string, len(pins))
	for field, value := range pins {
		hashed[field] = Digest(value)[:length]
	}
	return hashed
}

// ChangedField returns the first field whose value differs, if any.
func ChangedField(before, now map[string]string) string {
	for _, field := range slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(now)))) {
		if before[field] != now[field] {
			return field
		}
	}
	return ""
}

// CheckPins refuses to resume a half-done step whose source or target changed.
func CheckPins(step string, before, now map[string]string) error {
	if field := ChangedField(before, now); field != "" {
		return failure.ChangedHalfway(step, field)
	}
	return nil
}
