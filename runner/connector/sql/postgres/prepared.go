package postgres

import (
	"crypto/rand"
	"maps"
	"strconv"
	"strings"
)

// prepared holds the names of a connection's prepared statements, by their text.
// Planning the statements around a small chunk takes a quarter of its time.
type prepared map[string]string

const preparedKey = "tranche.prepared"

// allowPrepared takes the number of the server process that answers. A pooler tells
// its clients a number of its own, and may give each transaction another process.
func (s *session) allowPrepared(process []byte) {
	if s.prepared() == nil && string(process) == strconv.FormatUint(uint64(s.wire().PID()), 10) {
		s.wire().CustomData()[preparedKey] = prepared{}
	}
}

func (s *session) forgetPrepared() { delete(s.wire().CustomData(), preparedKey) }

// prepared returns nil unless the connection keeps statements. A user's SQL may drop them.
func (s *session) prepared() prepared {
	if s.used {
		return nil
	}
	names, _ := s.wire().CustomData()[preparedKey].(prepared)
	return names
}

// addRepeated adds a statement that every chunk needs.
func (s *session) addRepeated(batch *pipeline, statement string, params ...[]byte) {
	names := s.prepared()
	if names == nil {
		batch.add(statement, params...)
		return
	}
	name, known := names[statement]
	if !known {
		// A batch that fails may or may not have prepared it, so no name is tried twice.
		name = "tranche_" + strings.ToLower(rand.Text())
		batch.add("PREPARE " + name + " AS " + statement)
		if batch.prepares == nil {
			batch.prepares = prepared{}
		}
		batch.prepares[statement] = name
	}
	batch.ExecPrepared(name, params, nil, nil)
}

func (s *session) notePrepared(sent *pipeline) { maps.Copy(s.prepared(), sent.prepares) }
