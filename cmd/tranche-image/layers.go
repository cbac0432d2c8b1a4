package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

// file is an entry of a layer. A path that ends in a slash is a directory.
type file struct {
	path    string
	mode    int64
	content []byte
}

// systemFiles is what a static program needs of an operating system.
func systemFiles(ctx context.Context) ([]file, error) {
	zones, err := timeZones(ctx)
	if err != nil {
		return nil, fmt.Errorf("time zones: %w", err)
	}
	return append([]file{
		{path: "tmp/", mode: 0o1777},
		{path: "etc/passwd", mode: 0o644, content: []byte("nonroot:x:" + user + "::/tmp:/sbin/nologin\n")},
		{path: "etc/ssl/certs/ca-certificates.crt", mode: 0o644, content: certificateRoots()},
	}, zones...), nil
}

// certificateRoots leaves out the roots that Mozilla trusts only in part, since
// a PEM file cannot say so.
func certificateRoots() []byte {
	var roots []byte
	for root := range bundle.Roots() {
		if root.Constraint == nil {
			roots = append(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return roots
}

// timeZones unpacks the database that comes with the Go toolchain.
func timeZones(ctx context.Context) ([]file, error) {
	goroot, err := exec.CommandContext(ctx, "go", "env", "GOROOT").Output()
	if err != nil {
		return nil, err
	}
	archive, err := zip.OpenReader(filepath.Join(strings.TrimSpace(string(goroot)), "lib", "time", "zoneinfo.zip"))
	if err != nil {
		return nil, err
	}
	defer archive.Close()

	var zones []file
	for _, zone := range archive.File {
		content, err := fs.ReadFile(archive, zone.Name)
		if err != nil {
			return nil, err
		}
		zones = append(zones, file{path: "usr/share/zoneinfo/" + zone.Name, mode: 0o644, content: content})
	}
	return zones, nil
}

func writeTar(out io.Writer, files []file) error {
	writer := tar.NewWriter(out)
	for _, f := range withDirectories(files) {
		if err := writer.WriteHeader(&tar.Header{Name: f.path, Mode: f.mode, Size: int64(len(f.content))}); err != nil {
			return err
		}
		if _, err := writer.Write(f.content); err != nil {
			return err
		}
	}
	return writer.Close()
}

func appendLayer(image v1.Image, files []file) (v1.Image, error) {
	var archive bytes.Buffer
	if err := writeTar(&archive, files); err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archive.Bytes())), nil }
	layer, err := tarball.LayerFromOpener(open, tarball.WithCompressedCaching)
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(image, layer)
}

// withDirectories puts each file's parents before it, as runtimes differ in the
// mode that they give to a directory that is only implied.
func withDirectories(files []file) []file {
	var all []file
	seen := map[string]bool{".": true}
	var add func(f file)
	add = func(f file) {
		if parent := path.Dir(path.Clean(f.path)); !seen[parent] {
			seen[parent] = true
			add(file{path: parent + "/", mode: 0o755})
		}
		all = append(all, f)
	}
	for _, f := range files {
		add(f)
	}
	return all
}
