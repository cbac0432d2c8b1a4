package cli

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tranche-dev/tranche/internal/testenv"
)

func TestInitPrintsAJobThatKeepsTheValues(t *testing.T) {
	for _, test := range []struct {
		file, content, output string
		shows                 []string
	}{
		{
			"in.csv", "Order ID,zip,Größe,on,when,when,us,unclear,\n1,01067,1.5,true,2026-12-30,13/04/2026,04/13/2026,03/04/2026,x\n2,10115,2,FALSE,,01/02/2026,01/02/2026,01/02/2026,y\n",
			`{"order_id":2,"zip":"10115","gro_e":2,"on":false,"when":null,"when_2":"2026-02-01","us":"2026-01-02","unclear":"01/02/2026","column9":"y"}`,
			[]string{"{name: order_id, column: Order ID, type: int}", `column: "#6", type: date, format: d/M/yyyy`, `{name: unclear} # text for now: "03/04/2026" is ambiguous`},
		},
		{"in.csv", "Bericht\n\nOrt;Umsatz\nK\xf6ln;1.234,50\nUlm;7,00\n", `{"ort":"Köln","umsatz":1234.50}`, []string{"encoding: windows-1252 # a guess", "skipLines: 2"}},
		{"in.csv", "a,b\nx,\"1,234\"\n", `{"a":"x","b":"1,234"}`, []string{"set numbers"}},
		{"in.csv", "id;amt\n1;1.234\n2;2.500\n3;999\n", `{"id":2,"amt":"2.500"}`, []string{`{name: amt} # text for now: "1.234" is ambiguous`}},
		{"in.csv", "id;amt\n1;1.234\n2;2.5\n", `{"id":1,"amt":1.234}`, []string{"{name: amt, type: decimal}\n"}},
		{"in.csv", "id;amt\n" + strings.Repeat("1;1.234\n", 200) + "2;2.5\n", `{"id":1,"amt":1.234}`, []string{`thousands: ","} # a guess`}},
		{"in.csv", "id,day\n1,13/04/2026\n2,04/13/2026\n", `{"id":2,"day":"04/13/2026"}`, nil},
		{"in.csv", "Al,Rome\nBo,Oslo\n", `{"al":"Bo","rome":"Oslo"}`, []string{"header: true # a guess"}},
		{"in.txt", "a|1\nb|2\nc|3\nd|4\ne\n", `{"column1":"a","column2":1}`, []string{"header: false", "limit: 1"}},
		{"in", `{"n": 1, "rows": [{"id": "7", "at": "2026-12-30T10:00:00Z", "tags": [1]}]}`, `{"id":"7","at":"2026-12-30T10:00:00Z","tags":[1]}`, []string{"at: rows", "type: timestamp"}},
		{"in.xml", `<all><r id="1"><t>a</t></r><r id="2"><t>a</t><t>b</t></r></all>`, `{"id":1,"t":["a"]}`, []string{"element: r"}},
		{"in.dat", "AB    1.5\nC D  20.0\n", `"column2":1.5}`, []string{"fixed:"}},
	} {
		testenv.WorkIn(t, files{test.file: test.content})
		job := tranche(t, "init "+test.file).exits(t, exitCompleted).stdout
		testenv.WriteFile(t, "job.yaml", job)
		tranche(t, "run -f job.yaml").exits(t, exitCompleted)
		assert.Contains(t, testenv.ReadFile(t, "in-out.jsonl"), test.output, job)
		for _, part := range test.shows {
			assert.Contains(t, job, part)
		}
	}
}

func TestInitTakesAnyFileNameLiterally(t *testing.T) {
	const name = "#[1]*$(x):.csv"
	testenv.WorkIn(t, files{name: "\"a\n#b: c\"\n1\n"})
	testenv.WriteFile(t, "job.yaml", tranche(t, "init "+name).exits(t, exitCompleted).stdout)
	tranche(t, "run -f job.yaml").exits(t, exitCompleted)
	assert.JSONEq(t, `{"a_b_c": 1}`, testenv.ReadFile(t, "1-x-out.jsonl"))
	assert.Contains(t, tranche(t, "init absent.csv").exits(t, exitInvalid).stderr, "cannot read absent.csv")
}
