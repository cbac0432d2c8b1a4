package compile

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/catalog"
	"github.com/tranche-dev/tranche/runner/connector/sql"
	"github.com/tranche-dev/tranche/runner/storage"
	"github.com/tranche-dev/tranche/runner/storage/bucket"
	"github.com/tranche-dev/tranche/runner/storage/sftp"
)

// opener returns what stands for one of the job's connections: its address, or a client.
type opener[C any] func(b *builder, connection options.Name) (C, error)

// using builds something on a connection.
func using[C, T any](b *builder, name options.Name, open opener[C], build func(C) (T, error)) (none T, _ error) {
	connection, err := open(b, name)
	if err != nil {
		return none, err
	}
	return build(connection)
}

func (b *builder) connection(name options.Name) (*v1alpha1.Connection, error) {
	i := slices.IndexFunc(b.job.Spec.Connections, func(c v1alpha1.Connection) bool { return c.Name == name })
	if i < 0 {
		return nil, fmt.Errorf("spec.connections has no %q", name)
	}
	return &b.job.Spec.Connections[i], nil
}

func inConnection(name options.Name, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("connection %q: %w", name, err)
}

func address(b *builder, name options.Name) (string, error) {
	connection, err := b.connection(name)
	if err != nil {
		return "", err
	}
	url, from := connection.URL, connection.URLFrom
	if from != nil {
		url, err = b.Value(*from)
	}
	url = strings.TrimSpace(url) // A Secret made from a file ends in a line break.
	b.secrets.addURL(url, from != nil && from.SecretKeyRef != nil)
	return url, inConnection(name, err)
}

// checkConnection finds a URL of the wrong kind, and a bucket that cannot be opened. It connects to nothing.
func (b *builder) checkConnection(use options.Setting) error {
	name := options.Name(use.Text)
	url, err := address(b, name)
	if err != nil {
		return err
	}
	if _, err := catalog.Scheme(url, use.Parent); err != nil || !catalog.TakesBucket(use.Parent) {
		return inConnection(name, err)
	}
	_, err = b.bucket(name)
	return err
}

// once opens what a key stands for the first time that it is asked for, so that all who name it share a transaction.
func once[C any](b *builder, name options.Name, key string, open func(string) (C, error)) (C, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if client, opened := b.clients[key].(C); opened {
		return client, nil
	}
	client, err := open(key)
	if err == nil {
		b.clients[key] = client
	}
	return client, inConnection(name, err)
}

// client opens each address once.
func client[C any](open func(url string) (C, error)) opener[C] {
	return func(b *builder, name options.Name) (C, error) {
		return using(b, name, address, func(url string) (C, error) { return once(b, name, url, open) })
	}
}

func database(b *builder, name options.Name) (*sql.DB, error) {
	url, err := address(b, name)
	if err != nil {
		return nil, err
	}
	_, rest, _ := strings.Cut(url, ":")
	scheme, err := catalog.Scheme(url, "sql")
	if scheme == "sqlite" {
		rest, err = b.sqliteFile(strings.TrimPrefix(rest, "//")) // Two handles on one file would wait for each other.
	}
	if err == nil && dialects[scheme] == nil {
		err = errNoConnector
	}
	if err != nil {
		return nil, inConnection(name, err)
	}
	if b.DryRun != nil {
		return once(b, name, scheme+":"+rest, b.dryDatabase(scheme))
	}
	return once(b, name, scheme+":"+rest, dialects[scheme])
}

func (b *builder) sameDatabase(one, other options.Name) bool {
	first, _ := database(b, one) // A writer reports a connection that is wrong.
	second, _ := database(b, other)
	return first == second
}

func (b *builder) sqliteFile(path string) (string, error) {
	if path == "" || strings.HasPrefix(path, ":memory:") || strings.Contains(path, "?") {
		return "", errors.New("give just the database's file, as in sqlite:/data/shop.db")
	}
	return b.Volumes.OnDisk(path), b.Volumes.CheckWritable(path)
}

// bucket opens each connection once, not each address, as each has keys of its own.
func (b *builder) bucket(name options.Name) (storage.Backend, error) {
	return using(b, name, address, func(url string) (storage.Backend, error) {
		return once(b, name, b.job.Name+"/"+string(name), func(string) (storage.Backend, error) {
			connection, _ := b.connection(name) // It has an address.
			variables := bucket.Variables{}
			for _, source := range connection.EnvFrom {
				entries, err := b.Variables(source)
				if err != nil {
					return nil, err
				}
				maps.Copy(variables, entries)
				b.secrets.addVariables(entries, source.SecretRef != nil)
			}
			if scheme, _ := catalog.Scheme(url, "files"); scheme == "sftp" {
				return sftp.Open(url, variables)
			}
			return bucket.Open(url, variables, b.Volumes)
		})
	})
}

func (c *compilation) close() (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, client := range c.clients {
		if closer, ok := client.(io.Closer); ok {
			err = errors.Join(err, closer.Close())
		}
	}
	for _, dir := range c.scratch {
		err = errors.Join(err, os.RemoveAll(dir))
	}
	return err
}
