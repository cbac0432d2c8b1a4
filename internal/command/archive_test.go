package command

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tranche-dev/tranche/internal/command/base"
	"github.com/tranche-dev/tranche/internal/testenv"
)

func TestInitFindsTheRecordsInAnArchive(t *testing.T) {
	const a, b = "id;city\n1;Ulm\n", "city;id\nRom;2\n"
	const both = `{"id":1,"city":"Ulm"}` + "\n" + `{"id":2,"city":"Rom"}` + "\n"
	tables := testenv.Zip("a.csv", a, "b.csv", b, "people.csv", "name,age\nAnn,3\n")
	for _, test := range []struct{ file, content, output, shows string }{
		{"in.zip", testenv.Zip("x/a.csv", a, "x/b.CSV", b, "x/readme.txt", "Hello"), both, `passes over the entries "x/readme.txt"`},
		{"in.dat", testenv.Zip("data", `{"id":1,"city":"Ulm"}`+"\n"+`{"id":2,"city":"Rom"}`), both, `entries: "*"`},
		{"in.zip", testenv.Zip("o.xml", "<all><o id='1' city='Ulm'/><o id='2' city='Rom'/></all>"), both, "element: o"},
		{"in.zip --set entries=[ab].csv", tables, both, `passes over the entries "people.csv"`},
	} {
		testenv.WorkIn(t, files{strings.Fields(test.file)[0]: test.content})
		job := tranche(t, "init "+test.file).exits(t, base.ExitCompleted).stdout
		testenv.WriteFile(t, "job.yaml", job)
		tranche(t, "run -f job.yaml").exits(t, base.ExitCompleted)
		assert.Equal(t, test.output, testenv.ReadFile(t, "in-out.jsonl"), job)
		assert.Contains(t, job, test.shows)
	}
	testenv.WorkIn(t, files{"tables.zip": tables, "kinds.zip": testenv.Zip("a.csv", a, "b.xml", "<a/>"), "in.zip.pgp": "\x85"})
	for file, want := range map[string]string{
		"tables.zip": "set entries to the name of one", "kinds.zip": `holds "a.csv", "b.xml"; set entries`, "in.zip.pgp": "decrypted sample",
	} {
		assert.Contains(t, tranche(t, "init "+file).stderr, want)
	}
}

const archiveJob = `
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata: {name: job}
spec:
  connections: [{name: db, url: "sqlite:shop.db"}]
  steps:
    - name: load
      %s
      reader: {csv: {path: "*.zip", fields: [{name: id, type: int}], %s}}
      writers: [{sql: {connection: db, table: t, create: true}}]
    - name: show
      reader: {sql: {connection: db, query: SELECT id FROM t ORDER BY id}}
      writers: [{text: {path: ids.txt, line: $(item.id)}}]
`

func TestADropFolderReadsEachRecordOfAnArchiveOnceHoweverItGrows(t *testing.T) {
	testenv.WorkIn(t, files{"job.yaml": fmt.Sprintf(archiveJob, "", "files: {onlyNew: true, minAge: 0s, ifNone: Complete}")})
	for i, test := range []struct{ archive, want string }{
		{testenv.Zip("a", "id\n1\n"), "1"},
		{testenv.Zip("a", "id\n1\n", ".DS_Store", "packed again"), "1"},
		{testenv.Zip("a", "id\n1\n2\n"), "1 2"},
		{testenv.Zip("a", "id\n1\n2\n", "b", "id\n3\n"), "1 2 3"},
		{testenv.Zip("a", "id\n1\n2\n", "b", "id\n3\n4\n", "c", "id\n5\n", "d", "id\n"), "1 2 3 4 5"},
		{testenv.Zip("a", "id\n1\n2\n", "b", "id\n3\n4\n", "c", "id\n5\n", "d", "id\n6\n"), "1 2 3 4 5 6"},
		{testenv.Zip("a", "id\n7\n"), "1 2 3 4 5 6 7"},
	} {
		testenv.WriteFile(t, "in.zip", test.archive)
		tranche(t, fmt.Sprint("run -f job.yaml --instance-key ", i)).exits(t, base.ExitCompleted)
		assert.Equal(t, test.want, strings.Join(strings.Fields(testenv.ReadFile(t, "ids.txt")), " "), i)
	}
}

func TestAnArchiveIsCutIntoPartsAndSorted(t *testing.T) {
	var entries []string
	var want strings.Builder
	for entry := range 5 {
		text := []byte("id\n")
		for id := entry * 100; id < entry*100+100; id++ {
			text = fmt.Appendln(text, id)
			fmt.Fprintln(&want, id)
		}
		entries = append(entries, fmt.Sprint(entry, ".csv"), string(text))
	}
	for _, option := range []string{"partition: {lines: {count: 5}}", "partition: {lines: {count: 7}}", "partition: {files: {}}", "sort: [{field: id}]"} {
		testenv.WorkIn(t, files{"job.yaml": fmt.Sprintf(archiveJob, option, ""), "1.zip": testenv.Zip(entries[:6]...), "2.zip": testenv.Zip(entries[6:]...)})
		tranche(t, "run -f job.yaml").exits(t, base.ExitCompleted)
		assert.Equal(t, want.String(), testenv.ReadFile(t, "ids.txt"), option)
	}
}
