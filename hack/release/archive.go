package main

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"
)

// manualPaths are the manual and what it links to or has its reader apply.
var manualPaths = []string{"LICENSE", "README.md", "CHANGELOG.md", "docs", "config", "charts", "examples"}

// packed is every file's time, so that the same sources give the same archive. Zip knows none earlier.
var packed = time.Date(1980, time.January, 2, 0, 0, 0, 0, time.UTC)

type file struct {
	name    string
	mode    fs.FileMode
	content []byte
}

// readFiles follows links, as in the chart, since not every platform could unpack them.
func readFiles(names ...string) (files []file, _ error) {
	for _, name := range names {
		entries, err := os.ReadDir(name)
		if errors.Is(err, syscall.ENOTDIR) {
			content, err := os.ReadFile(name)
			if err != nil {
				return nil, err
			}
			files = append(files, file{name, 0o644, content})
			continue
		} else if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			inside, err := readFiles(path.Join(name, entry.Name()))
			if err != nil {
				return nil, err
			}
			files = append(files, inside...)
		}
	}
	return slices.DeleteFunc(files, func(f file) bool { return strings.HasSuffix(f.name, "_test.go") }), nil
}

// pack writes the kind of archive that its name says, with everything in one folder.
func pack(name string, files []file) error {
	out, err := os.Create(name)
	if err != nil {
		return err
	}
	write := writeTar
	if strings.HasSuffix(name, ".zip") {
		write = writeZip
	}
	return errors.Join(write(out, files), out.Close())
}

const folder = "tranche/"

func writeTar(out io.Writer, files []file) error {
	compressed := gzip.NewWriter(out)
	archive := tar.NewWriter(compressed)
	for _, f := range files {
		if err := archive.WriteHeader(&tar.Header{Name: folder + f.name, Mode: int64(f.mode), Size: int64(len(f.content)), ModTime: packed}); err != nil {
			return err
		}
		if _, err := archive.Write(f.content); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), compressed.Close())
}

func writeZip(out io.Writer, files []file) error {
	archive := zip.NewWriter(out)
	for _, f := range files {
		header := &zip.FileHeader{Name: folder + f.name, Method: zip.Deflate, Modified: packed}
		header.SetMode(f.mode)
		entry, err := archive.CreateHeader(header)
		if err != nil {
			return err
		}
		if _, err := entry.Write(f.content); err != nil {
			return err
		}
	}
	return archive.Close()
}
