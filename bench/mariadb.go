package main

import (
	"context"
	"crypto/rand"
	"errors"
	"net/url"
	"os"
	"os/exec"
	"strings"

	"github.com/tranche-dev/tranche/bench/harness"
)

// mariaDB is a database that the benchmark made for itself.
type mariaDB struct {
	server    *url.URL
	name, url string
}

func createMariaDB(ctx context.Context) (mariaDB, error) {
	server, err := url.Parse(os.Getenv("TRANCHE_TEST_MARIADB"))
	if err != nil || server.Port() == "" {
		return mariaDB{}, errors.New("TRANCHE_TEST_MARIADB is not a URL with a port; `make bench` starts a server")
	}
	d := mariaDB{server: server, name: "bench_" + strings.ToLower(rand.Text())}
	address := *server
	address.Path = "/" + d.name
	d.url = address.String()
	_, err = harness.Output(d.command(ctx, "mysql", "CREATE DATABASE "+d.name+" CHARSET utf8mb4"))
	return d, err
}

func (d mariaDB) drop(ctx context.Context) error {
	if d.server == nil {
		return nil
	}
	_, err := d.query(ctx, "DROP DATABASE "+d.name)
	return err
}

func (d mariaDB) query(ctx context.Context, statements ...string) (string, error) {
	return harness.Output(d.command(ctx, d.name, statements...))
}

func (d mariaDB) command(ctx context.Context, database string, statements ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "mariadb", "--no-defaults", "--local-infile", "--protocol=tcp", "--skip-ssl", "--skip-column-names",
		"--host="+d.server.Hostname(), "--port="+d.server.Port(), "--user="+d.server.User.Username(),
		"--database="+database, "--execute="+strings.Join(statements, ";"))
	password, _ := d.server.User.Password()
	cmd.Env = append(os.Environ(), "MYSQL_PWD="+password)
	return cmd
}
