package main

import "context"

const exportedFile = "exported.csv"

func (d dataSet) exportJob() string {
	return `
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata: {name: export-` + d.name + `}
spec:
  connections: [{name: db, urlFrom: {secretKeyRef: {name: db, key: uri}}}]
  steps:
    - name: export
      reader:
        sql: {connection: db, query: SELECT * FROM ` + d.name + `, keys: [` + d.key() + `]}
      writers:
        - csv: {path: ` + exportedFile + `}
`
}

func (d dataSet) inOrder() string { return "SELECT * FROM " + d.name + " ORDER BY " + d.key() }

func (l *lab) exporting(d dataSet, key string, other contender) work {
	w := workOn(d, key, "PostgreSQL to CSV",
		l.psql(`\copy (`+d.inOrder()+`) TO `+exportedFile+` WITH (FORMAT csv, HEADER)`), other, l.tranche(d.exportJob()))
	w.prepare = func(ctx context.Context) error { return l.fill(ctx, d, "VACUUM ANALYZE "+d.name) }
	values := l.values(exportedFile, d.columns)
	w.server, w.reset = postgresServer, l.removing(exportedFile)
	w.digest = func(ctx context.Context) (string, error) { return d.counted(values(ctx)) }
	return w
}

// export has a floor: the server alone, with no client to take its rows.
func (l *lab) export(d dataSet) work {
	floor := l.psql(`COPY (` + d.inOrder() + `) TO '/dev/null' WITH (FORMAT csv, HEADER)`)
	floor.name, floor.discards = "Floor: COPY to /dev/null", true
	return l.exporting(d, "export", floor)
}

func (l *lab) exportBesideTools(d dataSet) work {
	d = d.share(10)
	return l.exporting(d, "export-tools", l.slingExport(d))
}
