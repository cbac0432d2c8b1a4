package kafka

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/tranche-dev/tranche/internal/checkpoint"
	"github.com/tranche-dev/tranche/runner"
)

// A job's checkpoint topic has a record for each row in one partition. A job that runs each minute
// adds a million rows a year, so the other partition has an index of them: a row is found by reading
// the index's root, one of its buckets, and the records that have come since it was written.
// The index only saves time. Without it, all the records are read.
const (
	rowPartition int32 = iota
	indexPartition
	storePartitions

	indexBuckets = 4096
	rootKey      = "root"
)

// rowID is a row's name, and the key of its records.
type rowID struct {
	// hash is the same for all visits.
	hash  string
	visit int
}

func rowIDOf(key runner.Key) rowID {
	visit := key.Visit
	key.Visit = 0
	return rowID{key.Hash(), visit}
}

func (id rowID) String() string { return id.hash + "." + strconv.Itoa(id.visit) }

func parseRowID(key string) (rowID, bool) {
	hash, number, _ := strings.Cut(key, ".")
	visit, err := strconv.Atoi(number)
	return rowID{hash, visit}, err == nil
}

// storedRow is the value of a row's record. Its key is there for people.
type storedRow struct {
	Instance  string          `json:"instance"`
	Step      string          `json:"step,omitempty"`
	Partition string          `json:"partition,omitempty"`
	Attempt   runner.Attempt  `json:"attempt"`
	Sequence  int64           `json:"sequence"`
	Data      json.RawMessage `json:"data,omitempty"`
}

// rowOffsets says where the latest record of each row is, by hash and visit.
type rowOffsets map[string]map[int]int64

func (o rowOffsets) set(id rowID, offset int64) {
	if o[id.hash] == nil {
		o[id.hash] = map[int]int64{}
	}
	o[id.hash][id.visit] = max(offset, o[id.hash][id.visit])
}

// indexRoot is the last record of each transaction that writes the index.
type indexRoot struct {
	// Before is the offset from which on the rows' records may not be in the index.
	Before int64 `json:"before"`
	// Buckets are the offsets of the records that each hold some [rowOffsets].
	Buckets map[uint32]int64 `json:"buckets"`
}

func bucketOf(hash string) uint32 { return crc32.ChecksumIEEE([]byte(hash)) % indexBuckets }

func bucketKey(bucket uint32) string { return fmt.Sprint("bucket.", bucket) }

// topicView is what has been read of a checkpoint topic.
type topicView struct {
	rows, index storedPartition
	root        indexRoot
	// recent are the rows that were committed from root.Before on.
	recent rowOffsets
	scan   commitScan
	began  time.Time
}

// readRoot looks for the last committed root, further and further back from the end.
func (v *topicView) readRoot(ctx context.Context) error {
	end, err := v.index.end(ctx)
	if err != nil {
		return err
	}
	var root entry
	for from, reach := end, int64(2); root.key == "" && from > 0; reach *= 8 {
		from = max(0, end-reach)
		scan := scanFrom(from)
		err := scan.advance(ctx, v.index, end, func(e entry) {
			if e.key == rootKey {
				root = e
			}
		})
		if err != nil {
			return err
		}
	}
	if root.key == "" {
		return nil
	}
	err = decodeAt(ctx, v.index, root, &v.root)
	v.scan = scanFrom(v.root.Before)
	return err
}

func decodeAt[T any](ctx context.Context, p storedPartition, at entry, into *T) error {
	value, err := p.value(ctx, at)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(value, into); err != nil {
		return lasting{runner.WithReason(runner.ReasonCheckpointLost, fmt.Errorf("the record at offset %d of the topic %s, "+
			"partition %d, is no checkpoint: %w", at.offset, p.topic, p.number, err))}
	}
	return nil
}

// catchUp reads to the end of the rows, and at least to an offset.
func (v *topicView) catchUp(ctx context.Context, atLeast int64) error {
	end, err := v.rows.end(ctx)
	if err != nil {
		return err
	}
	if end < v.scan.next { // The cluster has lost records.
		return errCompacted
	}
	return v.scan.advance(ctx, v.rows, max(end, atLeast), func(e entry) {
		if id, ok := parseRowID(e.key); ok {
			v.recent.set(id, e.offset)
		}
	})
}

func (v *topicView) bucket(ctx context.Context, bucket uint32) (offsets rowOffsets, err error) {
	offsets = rowOffsets{}
	if offset, ok := v.root.Buckets[bucket]; ok {
		err = decodeAt(ctx, v.index, entry{bucketKey(bucket), offset}, &offsets)
	}
	return offsets, err
}

// visits returns the offset of each visit that shares a hash.
func (v *topicView) visits(ctx context.Context, hash string) (map[int]int64, error) {
	indexed, err := v.bucket(ctx, bucketOf(hash))
	visits := map[int]int64{}
	maps.Copy(visits, indexed[hash])
	for visit, offset := range v.recent[hash] {
		visits[visit] = max(offset, visits[visit])
	}
	return visits, err
}

// row returns a row as it was last committed.
func (v *topicView) row(ctx context.Context, id rowID) (checkpoint.Held, error) {
	visits, err := v.visits(ctx, id.hash)
	offset, found := visits[id.visit]
	if err != nil || !found {
		return checkpoint.Held{Row: runner.Row{Visit: id.visit}}, err
	}
	return v.rowAt(ctx, id, offset)
}

func (v *topicView) rowAt(ctx context.Context, id rowID, offset int64) (checkpoint.Held, error) {
	var stored storedRow
	err := decodeAt(ctx, v.rows, entry{id.String(), offset}, &stored)
	return checkpoint.Held{Row: runner.Row{Visit: id.visit, Sequence: stored.Sequence, Data: stored.Data}, By: stored.Attempt}, err
}

// undecided returns the visits of a hash that have a record in a transaction whose end has not been read.
func (v *topicView) undecided(hash string) (ids []rowID) {
	for _, entries := range v.scan.open {
		if id, ok := parseRowID(entries[0].key); ok && id.hash == hash {
			ids = append(ids, id)
		}
	}
	return ids
}

// writeIndex passes put each bucket that the recent rows change, and then the new root.
func (v *topicView) writeIndex(ctx context.Context, put func(key string, value []byte) (offset int64, err error)) error {
	changed := map[uint32][]string{}
	for hash := range v.recent {
		changed[bucketOf(hash)] = append(changed[bucketOf(hash)], hash)
	}
	root := indexRoot{Before: v.scan.settled(), Buckets: map[uint32]int64{}}
	maps.Copy(root.Buckets, v.root.Buckets)
	for bucket, hashes := range changed {
		offsets, err := v.bucket(ctx, bucket)
		if err != nil {
			return err
		}
		for _, hash := range hashes {
			for visit, offset := range v.recent[hash] {
				offsets.set(rowID{hash, visit}, offset)
			}
		}
		value, _ := json.Marshal(offsets) //nolint:errchkjson // Numbers always encode.
		root.Buckets[bucket], err = put(bucketKey(bucket), value)
		if err != nil {
			return err
		}
	}
	value, _ := json.Marshal(root) //nolint:errchkjson // Numbers always encode.
	_, err := put(rootKey, value)
	return err
}
