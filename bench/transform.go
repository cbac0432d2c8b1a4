package main

import (
	"context"
	"os/exec"
	"slices"
)

const valuedFile = "valued.csv"

func (d dataSet) transformJob() string {
	return `
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata: {name: value-` + d.name + `}
spec:
  steps:
    - name: value
      reader:
        ` + d.reader() + `
      processors: ` + d.transform.processors + `
      writers:
        - csv: {path: ` + valuedFile + `}
`
}

func (d dataSet) transformQuery() string {
	return `COPY (SELECT ` + d.transform.selection + ` FROM ` + d.columns.readCSV(d.file) + ` WHERE ` + d.transform.condition +
		`) TO '` + valuedFile + `' (HEADER)`
}

func (l *lab) transforming(d dataSet, key string, contenders ...contender) work {
	w := workOn(d, key, "CSV to CSV", contenders...)
	w.reset, w.cleanUp = l.removing(valuedFile), l.removing(valuedFile)
	w.digest = l.values(valuedFile, slices.Concat(d.columns, d.transform.added))
	return w
}

func (l *lab) transform(d dataSet) work {
	return l.transforming(d, "transform",
		duckDBQuery(d.transformQuery()), d.durableDuckDB(), l.spring("transform", d, springChunk), l.tranche(d.transformJob()))
}

// durableDuckDB syncs its file and reads it back, as Tranche does. But Tranche has the disk begin early, so this is an upper bound.
func (d dataSet) durableDuckDB() contender {
	return contender{name: duckDB + ", then sync and cksum", command: func(ctx context.Context) *exec.Cmd {
		shell := []string{"-c", `"$@" && sync ` + valuedFile + " && cksum " + valuedFile, "sh"}
		return exec.CommandContext(ctx, "sh", append(shell, duckDBQuery(d.transformQuery()).command(ctx).Args...)...)
	}}
}

func (l *lab) transformTenfold(d dataSet) work {
	d = d.tenfold()
	w := l.transforming(d, "transform-10x", duckDBQuery(d.transformQuery()).cold(), l.tranche(d.transformJob()).cold())
	w.needs = "transform/" + d.name
	return w
}
