// Package lake_test exchanges Parquet and Avro files with pyarrow, DuckDB and fastavro, through the built command.
package lake_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/internal/testenv"
	"github.com/tranche-dev/tranche/internal/testenv/binary"
)

func TestMain(m *testing.M) { binary.Main(m) }

func counterparts(t *testing.T, args ...string) string {
	t.Helper()
	return testenv.Python(t, testenv.ReadFile(t, "testdata/counterparts.py"), args...)
}

func job(steps ...string) string {
	return "{apiVersion: tranche.dev/v1alpha1, kind: BatchJob, metadata: {name: lake}, spec: {steps: [\n" + strings.Join(steps, ",\n") + "]}}"
}

// exchange reads each file into JSON Lines, Parquet and Avro, and has the counterparts compare those with it.
// It leaves out a reader for the files that are among its exceptions.
func exchange(t *testing.T, dir binary.Dir, files []string, exceptions map[string][]string) {
	t.Helper()
	var steps, pairs []string
	for i, file := range files {
		out, format := filepath.Join(dir.Path, "out-"+filepath.Base(file)), filepath.Ext(file)[1:]
		writers := map[string]string{
			"as_json":      fmt.Sprintf("{jsonl: {path: %s.jsonl}}", out),
			"with_pyarrow": fmt.Sprintf("{parquet: {path: %s.parquet, compression: %s}}", out, []string{"Snappy", "Zstd", "Gzip", "None"}[i%4]),
			"with_duckdb":  fmt.Sprintf("{parquet: {path: %s.default.parquet}}", out),
			"with_fastavro": fmt.Sprintf("{avro: {path: %s.avro, compression: %s}}",
				out, []string{"Deflate", "Snappy", "Zstd", "None"}[i%4]),
		}
		endings := map[string]string{"as_json": ".jsonl", "with_pyarrow": ".parquet", "with_duckdb": ".default.parquet", "with_fastavro": ".avro"}
		var chosen []string
		for reader, writer := range writers {
			if !slices.Contains(exceptions[reader], filepath.Base(file)) {
				chosen, pairs = append(chosen, writer), append(pairs, file+"|"+reader+"|"+out+endings[reader])
			}
		}
		steps = append(steps, fmt.Sprintf("{name: s%d, reader: {%s: {path: %s}}, writers: [%s]}", i, format, file, strings.Join(chosen, ", ")))
	}
	dir.Write("job.yaml", job(steps...))
	dir.Command("run", "-f", "job.yaml").Exits(0)
	assert.Equal(t, fmt.Sprintln("compared", len(pairs)), counterparts(t, append([]string{"compare"}, pairs...)...))
}

func TestEveryTypeGoesBothWays(t *testing.T) {
	t.Parallel()
	dir, made := binary.In(t), t.TempDir()
	counterparts(t, "make", made, "90")
	files, err := filepath.Glob(made + "/*")
	require.NoError(t, err)
	require.Len(t, files, 18)
	// DuckDB has no decimal of 76 digits, and neither it nor fastavro has instants in nanoseconds.
	rare := []string{"pyarrow-rare.parquet"}
	exchange(t, dir, files, map[string][]string{"with_duckdb": rare, "with_fastavro": rare})
}

func TestEveryPublicSampleIsReadAsPyarrowReadsIt(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob(testenv.Shared(t, "samples/parquet") + "/*.parquet")
	require.NoError(t, err)
	require.GreaterOrEqual(t, len(files), 42)
	files = slices.DeleteFunc(files, func(file string) bool { return filepath.Base(file) == withoutPaths })
	exchange(t, binary.In(t), files, map[string][]string{"with_fastavro": {
		"delta_encoding_required_column.parquet",                  // Avro has no such names,
		"int96_from_spark.parquet", "nested_structs.rust.parquet", // and Python no such years.
	}})
}

// withoutPaths is the sample that neither pyarrow nor DuckDB opens.
const withoutPaths = "no_path_in_schema.zstd.parquet"

func TestAFooterNeedNotRepeatThePathsOfItsColumns(t *testing.T) {
	t.Parallel()
	dir := binary.In(t)
	file := testenv.Shared(t, "samples/parquet/"+withoutPaths)
	dir.Write("job.yaml", job("{name: s, reader: {parquet: {path: "+file+"}}, writers: [{jsonl: {path: out}}]}"))
	assert.EqualValues(t, 6, dir.Command("run", "-f", "job.yaml", "-o", "json").Exits(0).Items().Write)
	assert.Contains(t, dir.Read("out"), `{"a":{"a":{"1":true,"2":false}},"b":1,"c":1}`)
}

func TestTheComparisonSeesADifference(t *testing.T) {
	t.Parallel()
	dir := binary.In(t)
	dir.Write("wrong.jsonl", `{"value": 1.01}`+"\n")
	found := counterparts(t, "compare", testenv.Shared(t, "samples/parquet/int32_decimal.parquet")+"|as_json|"+dir.Path+"/wrong.jsonl")
	assert.Contains(t, found, "1 rows of 24")
	assert.Contains(t, found, "Decimal('1.01') is not Decimal('1.00')")
}

// Its text outgrows the dictionary, and fills two row groups.
func TestALargeFileHasTrueStatistics(t *testing.T) {
	t.Parallel()
	dir := binary.In(t)
	var rows strings.Builder
	for i := range 40_000 {
		fmt.Fprintf(&rows, `{"id": %d, "near": %d, "paid": %d.5, "key": "k%d", "text": "%01000d"}`+"\n", i*i, i%1000-500, 20_000-i, i%7_000*i, i)
	}
	dir.Write("in.jsonl", rows.String())
	dir.Write("job.yaml", job("{name: a, reader: {jsonl: {path: in.jsonl}}, writers: [{parquet: {path: out.parquet}}]}",
		"{name: b, partition: {lines: {count: 2}}, reader: {parquet: {path: out.parquet, fields: [{name: id, type: int}]}}, "+
			`writers: [{csv: {path: "$(step.partition).csv", header: false}}]}`))
	dir.Command("run", "-f", "job.yaml").Exits(0)
	assert.Equal(t, fmt.Sprintln("True", []int{strings.Count(dir.Read("0.csv"), "\n"), strings.Count(dir.Read("1.csv"), "\n")}),
		strings.ReplaceAll(counterparts(t, "large", dir.Path+"/in.jsonl", dir.Path+"/out.parquet"), ",", ""))
}
