package main

import (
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
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"golang.org/x/crypto/x509roots/fallback/bundle"

	"github.com/tranche-dev/tranche/internal/tarfile"
)

// systemFiles is what a static program needs of an operating system.
func systemFiles(ctx context.Context) ([]tarfile.File, error) {
	zones, err := timeZones(ctx)
	if err != nil {
		return nil, fmt.Errorf("time zones: %w", err)
	}
	return append([]tarfile.File{
		{Path: "tmp/", Mode: 0o1777},
		{Path: "etc/passwd", Mode: 0o644, Content: []byte("nonroot:x:" + user + "::/tmp:/sbin/nologin\n")},
		{Path: "etc/ssl/certs/ca-certificates.crt", Mode: 0o644, Content: certificateRoots()},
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
func timeZones(ctx context.Context) ([]tarfile.File, error) {
	goroot, err := exec.CommandContext(ctx, "go", "env", "GOROOT").Output()
	if err != nil {
		return nil, err
	}
	archive, err := zip.OpenReader(filepath.Join(strings.TrimSpace(string(goroot)), "lib", "time", "zoneinfo.zip"))
	if err != nil {
		return nil, err
	}
	defer archive.Close()

	var zones []tarfile.File
	for _, zone := range archive.File {
		content, err := fs.ReadFile(archive, zone.Name)
		if err != nil {
			return nil, err
		}
		zones = append(zones, tarfile.File{Path: "usr/share/zoneinfo/" + zone.Name, Mode: 0o644, Content: content})
	}
	return zones, nil
}

func appendLayer(image v1.Image, files []tarfile.File) (v1.Image, error) {
	var archive bytes.Buffer
	if err := tarfile.Write(&archive, withDirectories(files), time.Time{}); err != nil {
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
func withDirectories(files []tarfile.File) []tarfile.File {
	var all []tarfile.File
	seen := map[string]bool{".": true}
	var add func(f tarfile.File)
	add = func(f tarfile.File) {
		if parent := path.Dir(path.Clean(f.Path)); !seen[parent] {
			seen[parent] = true
			add(tarfile.File{Path: parent + "/", Mode: 0o755})
		}
		all = append(all, f)
	}
	for _, f := range files {
		add(f)
	}
	return all
}
