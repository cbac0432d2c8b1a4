package redis

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/gomodule/redigo/redis"

	"github.com/tranche-dev/tranche/internal/spill"
)

const (
	scanCount  = 1000
	sortMemory = 16 << 20
)

// tally stands for a set of keys.
type tally struct {
	Count  int64  `json:"count"`
	Digest uint64 `json:"digest,string"`
}

// change adds a key with 1, and takes it out with -1.
func (t *tally) change(key []byte, by int64) {
	sum := sha256.Sum256(key)
	t.Count, t.Digest = t.Count+by, t.Digest^binary.LittleEndian.Uint64(sum[:])
}

// keyList holds the keys of one whole scan, in order and each once. SCAN itself may repeat
// a key, and its cursor is no place to resume from, as it means nothing to another process.
type keyList struct {
	*spill.Spool
	tally
}

// listKeys scans for the keys that match and are wanted.
func (l *link) listKeys(ctx context.Context, pattern string, wanted func(key []byte) bool) (keyList, error) {
	sorter := spill.NewSorter(sortMemory)
	defer sorter.Close()
	for cursor := "0"; ; {
		var keys [][]byte
		err := l.use(ctx, func() error {
			reply, err := redis.Values(l.Do("SCAN", cursor, "MATCH", pattern, "COUNT", scanCount))
			if err == nil {
				_, err = redis.Scan(reply, &cursor, &keys)
			}
			return err
		})
		for _, key := range keys {
			if err == nil && wanted(key) {
				err = sorter.Add(sortKey(key), key)
			}
		}
		if err != nil {
			return keyList{}, fmt.Errorf("listing the keys: %w", err)
		} else if cursor == "0" {
			return distinct(ctx, sorter)
		}
	}
}

// sortKey keeps the order of keys, and lets none begin with another, as the sorter requires.
func sortKey(key []byte) []byte {
	return append(bytes.ReplaceAll(key, []byte{0}, []byte{0, 1}), 0, 0)
}

func distinct(ctx context.Context, sorter *spill.Sorter) (keyList, error) {
	sorted, err := sorter.Sorted(ctx)
	list := keyList{Spool: spill.NewSpool(sortMemory / 4)}
	for last := []byte(nil); err == nil; {
		var order, key []byte
		if order, key, err = sorted.Next(); err == nil && !bytes.Equal(order, last) {
			last = append(last[:0], order...)
			list.change(key, 1)
			err = list.Add(key)
		}
	}
	if !errors.Is(err, io.EOF) {
		list.Clear()
		return keyList{}, err
	}
	list.Rewind()
	return list, nil
}
