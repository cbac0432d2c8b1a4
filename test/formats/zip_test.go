package formats_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/internal/testenv"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/record"
	"github.com/tranche-dev/tranche/runner/runnertest"
)

// declaring returns an archive whose entries claim a size, and hold nothing.
func declaring(header zip.FileHeader, count int) string {
	var file bytes.Buffer
	to := zip.NewWriter(&file)
	for i := range count {
		own := header
		own.Name = fmt.Sprint(header.Name, i)
		_, _ = to.CreateRaw(&own)
	}
	_ = to.Close()
	return file.String()
}

func program(t *testing.T, dir string, command ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Dir, cmd.Stderr = dir, t.Output()
	out, err := cmd.Output()
	require.NoError(t, err)
	return string(out)
}

func TestEveryReaderResumesInAndBetweenTheEntriesOfArchives(t *testing.T) {
	for name, sample := range samples {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := onDisk(t)
			p.put("1.zip", testenv.Zip("b/2", sample.text, "a", sample.text))
			p.put("2.zip", testenv.Zip("a", sample.text))
			items := runnertest.Reader(t, func() runner.Reader[record.Record] { return p.reader(sample.options, "*.zip") })
			assert.Equal(t, "["+strings.TrimSpace(strings.Repeat(`{"name":"é","num":1} {"name":"b","num":2} `, 3))+"]", fmt.Sprint(items))
		})
	}
}

func TestEveryWriterSurvivesAnyCrashWithAnArchive(t *testing.T) {
	for kind := range writers {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			writerContract(t, onDisk, kind, ".zip", kind == "csv")
		})
	}
}

func TestWhichEntriesAreRead(t *testing.T) {
	saved := testenv.Zip("Export/", "", `Export\b.CSV`, "w,v\n2,b\n", "Export/a.csv", "v,w\na,1\n", "Export/empty.csv", "v,w\n",
		"__MACOSX/Export/._a.csv", "\x00\x05", "Export/.DS_Store", "\x00", "Export/Thumbs.db", "\x00")
	const a, b = `{"v":"a","w":"1"}`, `{"v":"b","w":"2"}`
	mixed := testenv.Zip("readme.txt", "hello", "../a.csv", "v,w\na,1\n", "old/b.csv", "v,w\nb,2\n")
	for name, c := range map[string]struct{ file, options, want string }{
		"as a desktop packs a folder": {saved, "", a + b},
		"in every folder":             {mixed, "entries: '*.csv'", a + b},
		"in one folder":               {mixed, "entries: 'old/*'", b},
		"by name":                     {mixed, `entries: '$("a").csv'`, a},
		"none":                        {mixed, "entries: '*.xml'", `failed: in.zip: no entry matches *.xml; the archive holds "a.csv", "old/b.csv", "readme.txt"`},
		"a bad record":                {testenv.Zip("a.csv", "v,w\na,1\n", "b.csv", "v,w\nx,y,z\nb,2\n"), "", a + "bad 2*" + b},
		"other columns":               {mixed, "", a + b + "failed: in.zip/readme.txt*"},
		"an empty archive":            {testenv.Zip(), "", "failed: in.zip: the zip archive holds no file"},
		"one name twice":              {testenv.Zip("a.csv", "v\n1\n", "a.csv", "v\n2\n"), "", "failed: in.zip/a.csv: the archive has two entries*"},
		"one name spelt twice":        {testenv.Zip("a.csv", "v\n1\n", "./a.csv", "v\n1\n"), "", "failed: in.zip/a.csv: the archive has two entries*"},
		"an appended archive":         {testenv.Zip("a.csv", "v\n1\n") + testenv.Zip("b.csv", "v\n22\n"), "", "failed: in.zip: the file holds one zip archive after another*"},
		"an archive within":           {testenv.Zip("a.csv", "v\n1\n", "b.zip", saved), "", "failed: in.zip/b.zip: an archive within*"},
		"cut short":                   {saved[:len(saved)-30], "", "failed: in.zip: this is no zip archive, or one that is cut short*"},
		"a bad last entry":            {strings.Replace(mixed, "b,2", "b,3", 1), "entries: '*.csv'", "failed: in.zip/old/b.csv: the zip archive is damaged (checksum error)*"},
		"Deflate64":                   {declaring(zip.FileHeader{Name: "a", Method: 9}, 1), "", "failed: in.zip/a0: the entry is packed by method 9*"},
		"too many entries":            {declaring(zip.FileHeader{Name: "a"}, 10_001), "", "failed: in.zip: the zip archive has more than the limit of 10000*"},
		"too long a list":             {declaring(zip.FileHeader{Name: strings.Repeat("a", 60_000)}, 150), "", "failed: in.zip: *8 MiB for their list*"},
		"too much in all":             {declaring(zip.FileHeader{Name: "a", UncompressedSize64: 600 << 20}, 2), "", "failed: in.zip: the file unpacks to more than the limit*"},
	} {
		p := onDisk(t)
		p.put("in.zip", c.file)
		assertLike(t, c.want, strings.Join(p.read("csv: {"+c.options+"}", "in.zip"), ""), name)
	}
}

func TestADamagedArchiveOfAPatternIsFoundBeforeTheFirstRecord(t *testing.T) {
	p := onDisk(t)
	p.put("1.zip", testenv.Zip("a.csv", "v\n1\n"))
	p.put("2.zip", strings.Replace(testenv.Zip("a.csv", "v\nfine\n"), "fine", "fire", 1))
	assertLike(t, "failed: 2.zip/a.csv: the zip archive is damaged*", strings.Join(p.read("csv: {}", "*.zip"), ""), "")
	_, err := p.reader("csv: {}", "*.zip").Matches(t.Context())
	assert.ErrorContains(t, err, "damaged", "a step with a part for each file")
}

func TestAnArchiveMayChangeOnlyAfterTheCheckpoint(t *testing.T) {
	p := onDisk(t)
	p.put("in.zip", testenv.Zip("b", "v\n1\n", "c", "v\n2\n3\n"))
	reader := p.reader("csv: {}", "in.zip")
	require.NoError(t, reader.Open(t.Context(), nil))
	for range 2 {
		_, err := reader.Read(t.Context())
		require.NoError(t, err)
	}
	assert.Equal(t, runner.Location{Source: p.root + "in.zip/c", Line: 2}, reader.Location())
	state, err := reader.Save(t.Context())
	require.NoError(t, err)
	require.NoError(t, reader.Close())

	for _, changed := range [][]string{{"b", "v\n9\n", "c", "v\n2\n3\n"}, {"b", "v\n1\n", "c", "v\n9\n3\n"}, {"a", "v\n0\n", "b", "v\n1\n", "c", "v\n2\n3\n"}, {"b", "v\n1\n"}} {
		p.put("in.zip", testenv.Zip(changed...))
		assert.ErrorContains(t, reader.Open(t.Context(), state), "changed before the checkpoint", changed)
	}
	p.put("in.zip", testenv.Zip("b", "v\n1\n", "c", "v\n2\nmended\n"))
	require.NoError(t, reader.Open(t.Context(), state))
	item, err := reader.Read(t.Context())
	require.NoError(t, err)
	assert.JSONEq(t, `{"v":"mended"}`, item.String())
	require.NoError(t, reader.Close())
}

func TestInfoZIPReadsOursAndWeReadItsOwn(t *testing.T) {
	p := onDisk(t)
	for name, entry := range map[string]string{"pay.zip": "pay.csv", "März.txt.zip": "März.txt"} {
		require.Equal(t, runner.Completed, p.write("csv: {}", name, records(t, `{"v":"é"}`)).Status)
		assert.Equal(t, "v\né\n", program(t, p.root, "unzip", "-p", name))
		read, err := zip.OpenReader(p.root + name)
		require.NoError(t, err)
		assert.Equal(t, entry, read.File[0].Name)
		require.NoError(t, read.Close())
	}

	require.NoError(t, os.Mkdir(filepath.Join(p.root, "day"), 0o700))
	p.put("day/a.csv", "v\n"+strings.Repeat("1\n", 100))
	p.put("day/b.csv.gz", "v\n2\n")
	for i, flag := range []string{"-9", "-0", "-fz"} {
		name := fmt.Sprint(i, ".zip")
		program(t, p.root, "zip", "-qr", flag, name, "day")
		assert.Equal(t, strings.Repeat(`{"v":"1"}`, 100)+`{"v":"2"}`, strings.Join(p.read("csv: {}", name), ""), flag)
	}
	program(t, p.root, "zip", "-qr", "-P", "secret", "locked.zip", "day")
	assertLike(t, "failed: locked.zip/day/a.csv: the entry has a password*", p.read("csv: {}", "locked.zip")[0], "")
}

func TestAWorkbookThatIsNamedAsAnArchiveIsAWorkbook(t *testing.T) {
	p := onDisk(t)
	require.Equal(t, runner.Completed, p.write("xlsx: {}", "book.xlsx", records(t, `{"v":"a"}`)).Status)
	require.NoError(t, os.Rename(p.root+"book.xlsx", p.root+"book.zip"))
	assert.Equal(t, []string{`{"v":"a"}`}, p.read("xlsx: {}", "book.zip"))
}

// assertLike takes a * for any text.
func assertLike(t *testing.T, want, got, name string) {
	t.Helper()
	assert.Regexp(t, "^"+strings.ReplaceAll(regexp.QuoteMeta(want), `\*`, ".*")+"$", got, name)
}

func FuzzZip(f *testing.F) {
	f.Add(testenv.Zip("a.csv", "v\n1\n", "b/c.csv", "v\n2\n"))
	f.Fuzz(func(t *testing.T, file string) {
		p := onDisk(t)
		writeRaw(t, p.root+"in.zip", file)
		p.read("csv: {}", "in.zip")
	})
}

func TestAnEntryThatWasPipedIntoZipIsAFile(t *testing.T) {
	const pipe, link, unix = 0o010600 << 16, 0o120777 << 16, 3 << 8
	for mode, want := range map[uint32]string{pipe: `{"v":"1"}`, link: "the entry is a link"} {
		var file strings.Builder
		archive := zip.NewWriter(&file)
		entry, err := archive.CreateHeader(&zip.FileHeader{Name: "-", CreatorVersion: unix, ExternalAttrs: mode})
		require.NoError(t, err)
		_, err = entry.Write([]byte("v\n1\n"))
		require.NoError(t, err)
		require.NoError(t, archive.Close())
		assert.Contains(t, readText(t, "csv: {entries: '*'}", file.String())[0], want)
	}
}
