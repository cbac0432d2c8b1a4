// Package backends holds the contract of a [storage.Backend].
package backends

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/internal/checkpoint"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/storage"
)

// Contract runs every check on a backend that empty makes anew each time, but those that it is known to refuse.
func Contract(t *testing.T, empty func(*testing.T) storage.Backend, refused ...string) {
	for name, check := range map[string]func(place){
		"patterns": patterns, "files": files, "failed puts": failedPuts, "staging": staging, "superseded attempts": superseded,
		"updates": updates, "giving up": givingUp, "ranges": ranges, "ranges of a replaced file": replacedRanges,
	} {
		if !slices.Contains(refused, name) {
			t.Run(name, func(t *testing.T) { check(place{t, empty(t)}) })
		}
	}
}

type place struct {
	*testing.T
	storage.Backend
}

func (p place) put(name, content string) {
	require.NoError(p, p.Put(p.Context(), name, func(to io.Writer) error {
		_, err := io.WriteString(to, content)
		return err
	}))
}

func (p place) get(name string) string {
	file, _, err := p.Open(p.Context(), name)
	require.NoError(p, err)
	content, err := io.ReadAll(file)
	require.NoError(p, errors.Join(err, file.Close()))
	return string(content)
}

func (p place) absent(name string) {
	_, err := p.Look(p.Context(), name)
	assert.ErrorIs(p, err, fs.ErrNotExist, name)
}

func (p place) matches(pattern ...storage.Part) (names []string) {
	found, err := p.Glob(p.Context(), pattern)
	require.NoError(p, err)
	for _, file := range found {
		now, err := p.Look(p.Context(), file.Name)
		require.NoError(p, err)
		assert.Equal(p, now.Stamp(), file.Stamp(), "a listing and a look must agree")
		names = append(names, file.Name)
	}
	return names
}

func (p place) attempt(number int64) context.Context {
	return checkpoint.WithClaim(p.Context(), runner.Claim{Key: runner.Key{Job: "job", Visit: 1}, Attempt: runner.Attempt{Number: number, Holder: "h"}})
}

func patterns(p place) {
	for _, name := range []string{"in/2.csv", "in/10.csv", "in/ä +%20&#.csv", "in/.hidden.csv", "in/a/b.csv", "in/a.txt", "inn/c.csv", "in/*.csv"} {
		p.put(name, "x")
	}
	assert.Equal(p, []string{"in/*.csv", "in/10.csv", "in/2.csv", "in/ä +%20&#.csv"}, p.matches(storage.Part{Text: "in/*.csv"}))
	assert.Equal(p, []string{"in/a/b.csv"}, p.matches(storage.Part{Text: "i?/*/*"}))
	assert.Equal(p, []string{"in/*.csv"}, p.matches(storage.Part{Text: "in/"}, storage.Part{Text: "*", Inserted: true}, storage.Part{Text: ".c*"}))
	assert.Empty(p, p.matches(storage.Part{Text: "out/*"}))
	assert.Empty(p, p.matches(storage.Part{Text: "in/3.csv"}))
	_, err := p.Resolve(storage.Path{{Text: "in/"}, {Text: "../secret", Inserted: true}})
	assert.Error(p, err)
}

func files(p place) {
	p.put("a", "")
	assert.Empty(p, p.get("a"))
	before, err := p.Look(p.Context(), "a")
	require.NoError(p, err)
	p.put("a", "new")
	after, err := p.Look(p.Context(), "a")
	require.NoError(p, err)
	assert.False(p, before.Same(after))

	require.NoError(p, storage.Move(p.Context(), storage.Place{Backend: p.Backend, Name: "a"}, storage.Place{Backend: p.Backend, Name: "b/c"}))
	p.absent("a")
	assert.NoError(p, p.Remove(p.Context(), "a"))
	assert.ErrorContains(p, storage.Move(p.Context(), storage.Place{Backend: p.Backend, Name: "b/c"}, storage.Place{Backend: p.Backend, Name: "./b/c"}), "same file")
	assert.Equal(p, "new", p.get("b/c"))
}

func failedPuts(p place) {
	p.put("old", "old")
	for _, size := range []int{10, 9 << 20} {
		for _, name := range []string{"old", "new"} {
			assert.Error(p, p.Put(p.Context(), name, func(to io.Writer) error {
				_, _ = to.Write(make([]byte, size))
				return io.ErrUnexpectedEOF
			}))
		}
	}
	assert.Equal(p, "old", p.get("old"))
	p.absent("new")
}

func (p place) add(ctx context.Context, out storage.Output, text string) storage.Staged {
	_, err := io.WriteString(out, text)
	require.NoError(p, err)
	staged, err := out.Save(ctx)
	require.NoError(p, err)
	return staged
}

func (p place) stage(ctx context.Context, staged storage.Staged) storage.Output {
	out, err := p.Stage(ctx, staged)
	require.NoError(p, err)
	p.Cleanup(func() { _ = out.Close() })
	return out
}

func staging(p place) {
	random := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // Seeded for a test.
	text := func() string {
		return strings.Repeat(fmt.Sprint(random.IntN(10)), []int{0, 1, 100, 3000, 4_200_000, 4_500_000}[random.IntN(6)])
	}
	committed, want := storage.Staged{Target: "out/file"}, ""
	for number := range int64(12) {
		ctx, kept, more := p.attempt(number+1), text(), text()
		out := p.stage(ctx, committed)
		_, err := io.WriteString(out, kept)
		require.NoError(p, err)
		out.Mark()
		for range random.IntN(3) {
			p.add(ctx, out, text())
			require.NoError(p, out.Rewind())
		}
		if staged := p.add(ctx, out, more); random.IntN(4) > 0 {
			committed, want = staged, want+kept+more
		}
		p.add(ctx, out, "never committed")
	}
	require.Greater(p, len(want), 9<<20, "the upload must take several parts")
	assert.Empty(p, p.matches(storage.Part{Text: "out/*"}))

	ctx, damaged := p.attempt(13), committed
	damaged.CRC++
	assert.ErrorContains(p, p.Publish(ctx, damaged), "not those that were written")
	p.absent("out/file")

	committed.Sealed = true
	require.NoError(p, errors.Join(p.Publish(ctx, committed), p.Discard(ctx, committed), p.Publish(ctx, committed)))
	assert.Zero(p, strings.Compare(want, p.get("out/file")))
	_, err := p.Stage(ctx, committed)
	assert.ErrorContains(p, err, "restartFrom")
}

func superseded(p place) {
	first, second := p.attempt(1), p.attempt(2)
	frozen := p.stage(first, storage.Staged{Target: "file"})
	staged := p.add(second, p.stage(second, p.add(first, frozen, "é")), "ü")
	p.add(first, frozen, "late")
	require.NoError(p, p.Publish(second, staged))
	assert.Equal(p, "éü", p.get("file"))
}

func updates(p place) {
	var writers sync.WaitGroup
	for range 4 {
		writers.Go(func() {
			for added := 0; added < 5; {
				err := storage.Place{Backend: p.Backend, Name: "in/tally"}.Update(p.Context(), func(old []byte) ([]byte, error) {
					return fmt.Appendf(nil, "%sx", old), nil
				})
				if !errors.Is(err, storage.ErrReplaced) {
					assert.NoError(p, err)
					added++
				}
			}
		})
	}
	writers.Wait()
	assert.Equal(p, strings.Repeat("x", 20), p.get("in/tally"))
}

func givingUp(p place) {
	committed := p.add(p.attempt(3), p.stage(p.attempt(3), storage.Staged{Target: "out/file"}), "a")
	later := p.add(p.attempt(7), p.stage(p.attempt(7), storage.Staged{Target: "out/file"}), "b")
	require.NoError(p, p.Discard(p.attempt(3), committed))
	require.NoError(p, p.Publish(p.attempt(7), later), "an attempt that woke up late spares its successor's output")
	require.NoError(p, p.Remove(p.Context(), "out/file"))

	require.NoError(p, p.Discard(p.attempt(0), storage.Staged{Target: "out/file"}))
	assert.ErrorContains(p, p.Publish(p.attempt(7), later), "missing")
}

func (p place) open(name, content string) storage.Content {
	p.put(name, content)
	open, file, err := p.Open(p.Context(), name)
	require.NoError(p, err)
	p.Cleanup(func() { _ = open.Close() })
	require.EqualValues(p, len(content), file.Size)
	return open
}

func ranges(p place) {
	var text []byte
	for i := range 50_000 {
		text = fmt.Appendln(text, i)
	}
	file, size := p.open("a", string(text)), len(text)
	first := make([]byte, 10)
	_, err := io.ReadFull(file, first)
	require.NoError(p, err)

	var readers sync.WaitGroup
	for _, span := range [][2]int{{size - 1, size}, {0, 1}, {0, size}, {70_000, 200_001}, {size - 5, size + 5}, {size, size + 1}} {
		readers.Go(func() {
			got := make([]byte, span[1]-span[0])
			n, err := file.ReadAt(got, int64(span[0]))
			assert.Zero(p, bytes.Compare(text[span[0]:min(span[1], size)], got[:n]), span)
			if span[1] > size {
				assert.Equal(p, io.EOF, err, span)
			} else {
				assert.NoError(p, err, span)
			}
		})
	}
	readers.Wait()
	rest, err := io.ReadAll(file)
	require.NoError(p, err)
	assert.Zero(p, bytes.Compare(text, slices.Concat(first, rest)), "ranges must not move the place of Read")
}

// A disk keeps the old version for whoever has it open, and a bucket does not.
func replacedRanges(p place) {
	for _, next := range []string{"ABCDEFGH", "A", "ABCDEFGHIJKL"} {
		file, got := p.open("a", "abcdefgh"), make([]byte, 3)
		p.put("a", next)
		if _, err := file.ReadAt(got, 4); err != nil {
			assert.ErrorIs(p, err, storage.ErrReplaced, next)
		} else {
			assert.Equal(p, "efg", string(got), next)
		}
	}
}
