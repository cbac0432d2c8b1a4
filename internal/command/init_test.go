package command

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/internal/command/base"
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
		{"in.csv --encoding cp1252", "Bericht\n\nOrt;Umsatz\nK\xf6ln;1.234,50\nUlm;7,00\n", `{"ort":"Köln","umsatz":1234.50}`, []string{"has 2 records", "skipLines: 2"}},
		{"in.csv", "Account:,Giro\nBalance,9.00\n\nDate,Text,Out\n2026-01-02,Tea,3.50\n2026-01-03,Bus,2\n", `"text":"Tea"`, []string{"passes over 3 lines at the start"}},
		{"in.csv", "name,city,\nAnn,Rome,\nCy,Bern,moved\nDi,Graz,\n", `{"name":"Ann","city":"Rome","column3":""}`, []string{"has 3 records"}},
		{"in.csv", "a;b\nx;1\u00a0234,50\n", `"b":1234.50`, nil},
		{"in.csv", "country,2024,2025\nChad,10.5,20.1\n", `{"country":"Chad","c2024":10.5,"c2025":20.1}`, nil},
		{"in.csv", "id,at\n1,5/19/2026 0:00:00\n2,2/4/2026 9:30:00\n", `"at":"2026-02-04T09:30:00"`, nil},
		{"in.csv", "a;n\n01.01.26;-1,50\n15.01.26;2,10\n\nOld;9,00\nNew;9,60\n", `{"a":"15.01.26","n":2.10}`, []string{"has 2 records"}},
		{"in.txt", "A       N\nx   10.40\nyz  20.40\nz    1.11\nALL 31.91\n", `{"a":"yz","n":20.40}`, []string{"has 3 records"}},
		{"in.csv", "a,n\nx,$3.50\ny,($1.25)\nz,$1.11\n,$3.36\n\nSource: us\n", `{"a":"y","n":-1.25}`, []string{"has 3 records", "footerLines: 3"}},
		{"in.csv", "id,t\n1,\"say \\\"hi\\\", ok\"\n", `"t":"say \"hi\", ok"`, []string{"backslashes: true"}},
		{"in.json", `{"errors": [], "data": {"orders": [{"id": 1}]}}`, `{"id":1}`, []string{"at: data.orders", `passes over the arrays "errors" (0)`}},
		{"in.xml", `<a><head><id>7</id></head><l><r><id>1</id><n>2</n></r><r><id>2</id><n>2</n></r></l></a>`, `{"id":1,"n":2}`, []string{"element: r", `"head" (1)`}},
		{"in.xml", `<all><o><d>x</d></o></all>`, `{"d":"x"}`, []string{"element: o"}},
		{"in.txt", "Name  Sum\nAnn   1.5\nBob  20.0\n", `{"name":"Ann","sum":1.5}`, []string{"skipLines: 1"}},
		{"in.csv", "a,b\nx,\"1,234\"\n", `{"a":"x","b":"1,234"}`, []string{"set numbers"}},
		{"in.csv", "id;amt\n1;1.234\n2;2.500\n3;999\n", `{"id":2,"amt":"2.500"}`, []string{`{name: amt} # text for now: "1.234" is ambiguous`}},
		{"in.csv", "id;amt\n1;1.234\n2;2.5\n", `{"id":1,"amt":1.234}`, []string{"{name: amt, type: decimal}\n"}},
		{"in.csv", "id;amt\n" + strings.Repeat("1;1.234\n", 200) + "2;2.5\n", `{"id":1,"amt":1.234}`, []string{`thousands: ","} # later rows`}},
		{"in.csv", "id,day\n1,13/04/2026\n2,04/13/2026\n", `{"id":2,"day":"04/13/2026"}`, nil},
		{"in.csv --set header=false", "Al,Rome\nBo,Oslo\n", `{"column1":"Al","column2":"Rome"}`, nil},
		{"in.txt", "a|1\nb|2\nc|3\ne\nd|4\n", `{"column1":"a","column2":1}`, []string{"header: false", "limit: 1"}},
		{"in", `{"n": 1, "rows": [{"id": "7", "at": "2026-12-30T10:00:00Z", "tags": [1]}]}`, `{"id":"7","at":"2026-12-30T10:00:00Z","tags":[1]}`, []string{"at: rows", "type: timestamp"}},
		{"in.xml", `<all><r id="1"><t>a</t></r><r id="2"><t>a</t><t>b</t></r></all>`, `{"id":1,"t":["a"]}`, []string{"element: r"}},
		{"in.dat", "AB    1.5\nC D  20.0\n", `"column2":1.5}`, []string{"fixed:"}},
	} {
		testenv.WorkIn(t, files{strings.Fields(test.file)[0]: test.content})
		job := tranche(t, "init "+test.file).exits(t, base.ExitCompleted).stdout
		testenv.WriteFile(t, "job.yaml", job)
		tranche(t, "run -f job.yaml").exits(t, base.ExitCompleted)
		assert.Contains(t, testenv.ReadFile(t, "in-out.jsonl"), test.output, job)
		for _, part := range test.shows {
			assert.Contains(t, job, part)
		}
	}
}

func TestInitKnowsParquetAndAvroByNameOrContent(t *testing.T) {
	for name, format := range map[string]string{"in.parquet": "parquet", "in.avro": "avro", "in.dat": "parquet", "in": "avro", "in.avro.gz": "avro"} {
		testenv.WorkIn(t, files{"rows": `{"id": 1, "tags": ["a"], "paid": 1.50}`, "make.yaml": `{apiVersion: tranche.dev/v1alpha1, kind: BatchJob,
  metadata: {name: make}, spec: {steps: [{name: s, reader: {jsonl: {path: rows}},
  writers: [{` + format + `: {path: ` + name + `, types: [{name: paid, precision: 9, scale: 2}]}}]}]}}`})
		tranche(t, "run -f make.yaml").exits(t, base.ExitCompleted)
		job := tranche(t, "init "+name).exits(t, base.ExitCompleted).stdout
		assert.Regexp(t, `(?s)has 1 record.* `+format+`:.*id: int.*tags: list of string.*paid: decimal\(9,2\)`, job)
		testenv.WriteFile(t, "job.yaml", job)
		tranche(t, "run -f job.yaml").exits(t, base.ExitCompleted)
		assert.Regexp(t, `^{"id":1,"tags":\["a"\],"paid":1\.50}\n$`, testenv.ReadFile(t, "in-out.jsonl"))
	}
}

func TestInitStopsWhereTheFileLeavesAChoice(t *testing.T) {
	for _, test := range []struct{ file, content, says string }{
		{"in.csv", "\x96\xbc\x91O,b\n1,2\n", "--encoding"},
		{"in.csv", "Al,Rome\nBo,Oslo\n", "set header to true or false"},
		{"in.csv", "Al,n/a,1,2\nBo,3,4,5\n", "set header to false"},
		{"in.csv", "a,b\nx,1\ny,2\nz,4\n\nc,d\nw,9\n", "on line 1 or on line 6"},
		{"in.csv", "a,b\nx,1\ny,2\nsee,above\n", "set footerLines to 1 if they are notes"},
		{"in.csv", "a,b\nx,3.5\ny,2\nz,5.5\n", "or to 0 if it is a record"},
		{"in.csv", "a,b\n,kg\nx,1\ny,5\n", "line 2 may be a record or more of the header"},
		{"in.json", `{"a": [{}], "b": [{}, {}]}`, `"a" (1), "b" (2); set at`},
		{"in.json", `{"id": 1}`, "set format to jsonl"},
		{"in.xml", `<s><Bal><a/></Bal><Bal><a/></Bal><Ntry><a/><b/></Ntry></s>`, `"Bal" (2), "Ntry" (1); set element`},
		{"in.xml", `<s><day d="1"><r v="1"/><r v="2"/></day><day d="2"><r v="3"/></day></s>`, `"day" (2), "r" (3)`},
		{"in.txt", "H,1\nL,1,2\nT\nH,2\nL,3,4\nT\n", "layouts and span"},
		{"in.dat", "001Ann  002Bob  ", "with recordLength"},
		{"in.parquet", "PAR1\x15\x00", "the Parquet file is damaged or cut short"},
		{"in.avro", "a,b\n1,2\n", "this is no Avro file"},
		{"in.csv --set at=x", "a\n1\n", "csv, which has no option at"},
		{"in.csv --set heder=true", "a\n1\n", `did you mean "header"`},
	} {
		testenv.WorkIn(t, files{strings.Fields(test.file)[0]: test.content})
		got := tranche(t, "init "+test.file).exits(t, base.ExitInvalid)
		assert.Contains(t, got.stderr, test.says)
		assert.Empty(t, got.stdout)
	}
}

func TestALoadLogsNewAndMissingColumns(t *testing.T) {
	for _, input := range [][2]string{{"csv", "id,amount,fee\n1,2,3\n"}, {"json", `[{"id": 1, "fee": 3}]`}} {
		testenv.WorkIn(t, files{"in": input[1], "job.yaml": `{apiVersion: tranche.dev/v1alpha1, kind: BatchJob, metadata: {name: j}, spec: {steps: [
  {name: s, reader: {` + input[0] + `: {path: in, fields: [{name: id}, {name: amount}]}}, writers: [{jsonl: {path: out}}]}]}}`})
		log := tranche(t, "run -f job.yaml").exits(t, base.ExitCompleted).stderr
		assert.Regexp(t, `INFO.*columns that no field reads: .{2}fee`, log)
		assert.Equal(t, input[0] == "json", strings.Contains(log, "no record had these columns"), log)
	}
}

func TestInvisibleMistakesInAManifestAreNamed(t *testing.T) {
	for text, says := range map[string]string{"kind:\u00a0BatchJob\nspec: {}\n": ":1: not valid YAML: the line has a no-break space", "spec:\n\tsteps: []\n": ":2: not valid YAML: the line is indented with a tab"} {
		testenv.WorkIn(t, files{"job.yaml": text})
		assert.Contains(t, tranche(t, "validate -f job.yaml").exits(t, base.ExitInvalid).stderr, says)
	}
}

func TestInitTakesAnyFileNameLiterally(t *testing.T) {
	const name = "#[1]*$(x):.csv"
	testenv.WorkIn(t, files{name: "\"a\n#b: c\"\n1\n"})
	testenv.WriteFile(t, "job.yaml", tranche(t, "init "+name).exits(t, base.ExitCompleted).stdout)
	tranche(t, "run -f job.yaml").exits(t, base.ExitCompleted)
	assert.JSONEq(t, `{"a_b_c": 1}`, testenv.ReadFile(t, "1-x-out.jsonl"))
	assert.Contains(t, tranche(t, "init absent.csv").exits(t, base.ExitInvalid).stderr, "cannot read absent.csv")
}

func TestInitNeverPrintsAJobThatFailsOrMiscounts(t *testing.T) {
	random, found := rand.New(rand.NewPCG(5, 6)), regexp.MustCompile(`has ([0-9]+) record`)
	seeds := [][2]string{
		{"in.csv", "Report\n\na,b,c\n\"x\\\"\",$1.50,1/2/2026\ny,(2.25),13/2/2026\n,-0.75,\n\nNote\n"},
		{"in.txt", "Name   Sum\nMüller 1,5\nBob   20,0\n"},
		{"in.json", `{"e": [], "d": {"k": 1, "r": [{"a": 1, "b": [2]}, {"a": "x"}]}}`},
		{"in.xml", `<a><h k="1"><i>7</i></h><l><r n="1"><t>x</t></r><r n="2"><t/></r></l></a>`},
	}
	for trial := range 200 {
		name, text := seeds[trial%len(seeds)][0], seeds[trial%len(seeds)][1]
		for range 1 + random.IntN(2) { // A piece takes the place of another.
			at, from := random.IntN(len(text)), random.IntN(len(text))
			text = text[:at] + text[from:min(from+1+random.IntN(6), len(text))] + text[min(at+random.IntN(4), len(text)):]
		}
		testenv.WorkIn(t, files{name: text})
		job := tranche(t, "init "+name)
		if job.code == base.ExitInvalid {
			continue
		}
		testenv.WriteFile(t, "job.yaml", job.stdout)
		run := tranche(t, "run -f job.yaml -o json")
		require.Equal(t, base.ExitCompleted, run.code, "%q\n%s%s", text, job.stdout, run.stderr)
		assert.Equal(t, found.FindStringSubmatch(job.stdout)[1], fmt.Sprint(run.status(t).Counts.Write), "%q", text)
	}
}
