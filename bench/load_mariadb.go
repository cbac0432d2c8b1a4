package main

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"
)

const loadData = "LOAD DATA LOCAL INFILE"

func (l *lab) loadMariaDB(d dataSet) work {
	return l.loadingMariaDB(d.share(30), "load-mariadb", new(mariaDB))
}

func (l *lab) loadMariaDBBesideTools(d dataSet) work {
	d, db := d.share(2), new(mariaDB)
	w := l.loadingMariaDB(d, "load-mariadb-tools", db)
	w.contenders = slices.Insert(w.contenders, 1, l.slingLoad(d, func() (string, string) { return db.url, db.name }))
	return w
}

// loadingMariaDB has every program do without TLS, as they do with PostgreSQL. It creates db.
func (l *lab) loadingMariaDB(d dataSet, key string, db *mariaDB) work {
	w := workOn(d, key, "CSV to MariaDB",
		contender{name: loadData, command: func(ctx context.Context) *exec.Cmd { return db.command(ctx, db.name, d.loadData(d.file)) }},
		contender{name: tranche, command: func(ctx context.Context) *exec.Cmd {
			return l.runJob(ctx, d.loadJob(), "--connection", "db="+db.url+"?sslmode=disable")
		}})
	w.server = mariaDBServer
	w.prepare = func(ctx context.Context) (err error) {
		*db, err = createMariaDB(ctx)
		return err
	}
	w.cleanUp = func(ctx context.Context) error { return db.drop(ctx) }
	w.reset = func(ctx context.Context) error {
		_, err := db.query(ctx, d.createTable(func(k kind) string { return k.mariaDB })...)
		return err
	}
	w.digest = func(ctx context.Context) (string, error) {
		return d.counted(db.query(ctx, "SELECT count(*), sum(crc32(json_array("+d.columns.names()+"))) FROM "+d.name, "DROP TABLE "+d.name))
	}
	return w
}

// loadData makes nulls of empty cells, which the server would take for zeros.
func (d dataSet) loadData(path string) string {
	var conversions []string
	targets := d.columns.list(func(c column) string {
		if !c.sparse {
			return c.name
		}
		conversions = append(conversions, c.name+" = nullif(@"+c.name+", '')")
		return "@" + c.name
	})
	statement := fmt.Sprintf(`%s '%s' INTO TABLE %s CHARACTER SET utf8mb4 FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '"' ESCAPED BY ''
		LINES TERMINATED BY %q IGNORE 1 LINES (%s)`, loadData, path, d.name, d.lineEnd, targets)
	if len(conversions) > 0 {
		statement += " SET " + strings.Join(conversions, ", ")
	}
	return statement
}
