package formats_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/internal/file/fileset"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/record"
	"github.com/tranche-dev/tranche/runner/storage"
)

// counted adds up the bytes that are read. If it is blind, files always look the same.
type counted struct {
	storage.Backend
	bytes int
	blind bool
}

type countedContent struct {
	storage.Content
	by *counted
}

func (c *counted) show(file storage.File) storage.File {
	if c.blind {
		return storage.File{Name: file.Name, Size: file.Size, Modified: time.Unix(1, 0)}
	}
	return file
}

func (c *counted) Look(ctx context.Context, name string) (storage.File, error) {
	file, err := c.Backend.Look(ctx, name)
	return c.show(file), err
}

func (c *counted) Open(ctx context.Context, name string) (storage.Content, storage.File, error) {
	content, file, err := c.Backend.Open(ctx, name)
	return countedContent{content, c}, c.show(file), err
}

func (c countedContent) Read(into []byte) (int, error) {
	n, err := c.Content.Read(into)
	c.by.bytes += n
	return n, err
}

func (c countedContent) ReadAt(into []byte, offset int64) (int, error) {
	n, err := c.Content.ReadAt(into, offset)
	c.by.bytes += n
	return n, err
}

func rowsOf(count int, layout string) string {
	var rows strings.Builder
	for id := range count {
		fmt.Fprintf(&rows, layout, id, strings.Repeat("é", 100))
	}
	return rows.String()
}

// eachPlace returns every record with its line, and the reader's state after every thousandth.
func eachPlace(p place, reader *fileset.Reader, read func(context.Context) (string, error), places []string) []string {
	for {
		id, err := read(p.Context())
		if err != nil {
			require.Equal(p, io.EOF, err)
			require.NoError(p, reader.Close())
			return places
		}
		if len(places)%1000 == 0 {
			state, err := reader.Save(p.Context())
			require.NoError(p, err)
			id += string(state)
		}
		places = append(places, id+reader.Location().String())
	}
}

func TestPartsReadOnlyTheirOwnPieces(t *testing.T) {
	const rows, parts = 40_000, 6
	csv := "id,note\n" + rowsOf(rows, "%d,%s\r\n")
	for name, c := range map[string]struct {
		spec, text string
		// files is how many the text is put in, and passes how often the plan and the parts need it.
		files, passes int
	}{
		"a byte order mark and a footer": {"csv: {footerLines: 1}", "\ufeff" + csv + "end\n", 1, 2},
		"a trailer":                      {"csv: {trailer: {count: '#1'}}", csv + fmt.Sprintln(rows), 1, 3},
		"several files":                  {"csv: {}", "id,note\n" + rowsOf(rows/4, "%d,%s\n"), 4, 2},
		"open elements":                  {"xml: {element: r}", "<all><g>" + rowsOf(rows, "<r id='%d'>%s</r>\n") + "</g></all>", 1, 2},
		"a long array":                   {"json: {}", "[" + rowsOf(rows, `{"id":%d,"note":"%s"},`) + "]", 1, 2},
		"fixed columns":                  {"fixed: {fields: [{name: id, column: 1-6}]}", rowsOf(rows, "%6d%s\n"), 1, 2},
	} {
		t.Run(name, func(t *testing.T) {
			p, disk := onDisk(t), &counted{Backend: storage.Volumes{}}
			p.backend = disk
			for i := range c.files {
				writeRaw(t, fmt.Sprint(p.root, "in", i), c.text)
			}
			path := map[bool]string{true: "in0", false: "in*"}[c.files == 1]
			spans, err := p.reader(c.spec, path).Cut(t.Context(), parts)
			require.NoError(t, err)
			require.Len(t, spans, parts)
			var got []string
			for _, span := range spans {
				reader := p.reader(c.spec, path).Within(span)
				require.NoError(t, reader.Open(t.Context(), nil))
				got = eachPlace(p, reader.Reader, firstValue(reader), got)
			}
			const headAndReadAhead = 600 << 10
			assert.Less(t, disk.bytes, c.passes*c.files*len(c.text)+parts*headAndReadAhead)

			whole := p.reader(c.spec, path)
			require.NoError(t, whole.Open(t.Context(), nil))
			require.Len(t, got, rows)
			assert.True(t, assert.ObjectsAreEqual(eachPlace(p, whole, firstValue(whole), nil), got), "the same records, lines and checkpoints")
		})
	}
}

func firstValue(reader runner.Reader[record.Record]) func(context.Context) (string, error) {
	return func(ctx context.Context) (string, error) {
		item, err := reader.Read(ctx)
		if err != nil {
			return "", err
		}
		return item.Values[0].Text(), nil
	}
}

func TestPartsOfTextThatIsNotTheFilesBytesHaveEachRecordOnce(t *testing.T) {
	text := "id\n" + strings.ReplaceAll(rowsOf(3000, "%d%s\n"), "é", "\xe9")
	wide := "\xff\xfe" + strings.Join(strings.Split(strings.ReplaceAll(text, "\xe9", "e"), ""), "\x00") + "\x00"
	for name, c := range map[string][2]string{
		"latin":   {"csv: {encoding: windows-1252}", text},
		"wide":    {"csv: {}", wide},
		"nel":     {"csv: {}", strings.NewReplacer("\n", "\u0085", "\xe9", "é").Replace(text)},
		"text.gz": {"csv: {}", strings.ReplaceAll(text, "\xe9", "é")},
	} {
		p := onDisk(t)
		p.put(name, c[1])
		spans, err := p.reader(c[0], name).Cut(t.Context(), 3)
		require.NoError(t, err)
		var got []string
		for _, span := range spans {
			values, err := drainSpan(p, p.reader(c[0], name).Within(span))
			require.Equal(t, io.EOF, err, name)
			for _, value := range values {
				got = append(got, fmt.Sprintf(`{"id":%q}`, value))
			}
		}
		assert.True(t, assert.ObjectsAreEqual(p.read(c[0], name), got), name)
	}
}

func TestAChangeAfterTheCutIsNoticed(t *testing.T) {
	text := "id,note\n" + rowsOf(9000, "%d,%s\n")
	// Each outcome is that of a part: it ends, is refused as it opens, or fails at its end.
	for _, c := range []struct {
		old, new        string
		files           int
		seen, concealed string
	}{
		{"id", "id", 1, "ends ends ends", "ends ends ends"},
		{"id", "ID", 1, "refused refused refused", "fails refused refused"},
		{"\n2000,", "\n2001,", 1, "refused refused refused", "fails ends ends"},
		{"\n4000,", "\n4001,", 1, "ends refused refused", "ends fails ends"},
		{"\n8000,", "\n8001,", 1, "ends ends ends", "ends ends fails"},
		{"\n8000,", "\n8001,", 4, "refused refused refused", "fails ends ends"},
	} {
		for blind, want := range map[bool]string{false: c.seen, true: c.concealed} {
			p := onDisk(t)
			p.backend = &counted{Backend: p.backend, blind: blind}
			for i := range c.files {
				writeRaw(t, fmt.Sprint(p.root, "in", i), text)
			}
			path := map[bool]string{true: "in0", false: "in*"}[c.files == 1]
			spans, err := p.reader("csv: {}", path).Cut(t.Context(), 3)
			require.NoError(t, err)
			writeRaw(t, p.root+"new", strings.Replace(text, c.old, c.new, 1))
			require.NoError(t, os.Rename(p.root+"new", p.root+"in0"))
			var outcomes []string
			for _, span := range spans {
				values, err := drainSpan(p, p.reader("csv: {}", path).Within(span))
				switch {
				case err == io.EOF: //nolint:errorlint // Only a bare EOF is the end.
					outcomes = append(outcomes, "ends")
				case !assert.ErrorContains(t, err, "changed"):
				case values == nil:
					outcomes = append(outcomes, "refused")
				default:
					outcomes = append(outcomes, "fails")
				}
			}
			assert.Equal(t, want, strings.Join(outcomes, " "), "%q in %d files, blind: %v", c.new, c.files, blind)
		}
	}
}

func TestANotedPlaceIsWhatSavingWouldHaveGivenAndCostsNoAllocation(t *testing.T) {
	for spec, text := range map[string]string{
		"csv: {}":  "id,note\n" + rowsOf(700, "%d,%s\n") + "\n\n",
		"json: {}": "[" + rowsOf(700, `{"id":%d,"note":"%s"},`) + "]",
		"xml: {element: r, fields: [{name: id}, {name: g, column: ../@n}]}": "<all>" + rowsOf(350, "<g n='%d'><r id='%s'/><r id='1'/></g>") + "</all>",
	} {
		p := onDisk(t)
		p.put("1", text)
		p.put("2", text)
		// Saving is left to another reader, as it changes how far the sums have got.
		noting, saving := p.reader(spec, "[12]"), p.reader(spec, "[12]")
		require.NoError(t, errors.Join(noting.Open(t.Context(), nil), saving.Open(t.Context(), nil)))
		for n, ended := 0, false; !ended; n++ {
			want, err := saving.Save(t.Context())
			require.NoError(t, err)
			if n == 5 {
				assert.Zero(t, testing.AllocsPerRun(1000, noting.Note), spec)
			}
			noting.Note()
			_, _ = saving.Read(t.Context())
			_, err = noting.Read(t.Context())
			if ended = err != nil; n%7 == 0 {
				got, err := noting.Noted()
				require.NoError(t, err)
				require.JSONEq(t, string(want), string(got), spec)
			}
			require.Equal(t, n == 1400, ended)
		}
		require.NoError(t, errors.Join(noting.Close(), saving.Close()))
	}
}
