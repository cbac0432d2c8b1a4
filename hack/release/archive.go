package main

import (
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

	"github.com/tranche-dev/tranche/internal/tarfile"
)

// manualPaths are the manual and what it links to or has its reader apply.
var manualPaths = []string{"LICENSE", "README.md", "CHANGELOG.md", "docs", "config", "charts", "examples"}

// packed is every file's time, so that the same sources give the same archive. Zip knows none earlier.
var packed = time.Date(1980, time.January, 2, 0, 0, 0, 0, time.UTC)

// readFiles follows links, as in the chart, since not every platform could unpack them.
func readFiles(names ...string) (files []tarfile.File, _ error) {
	for _, name := range names {
		entries, err := os.ReadDir(name)
		if errors.Is(err, syscall.ENOTDIR) {
			content, err := os.ReadFile(name)
			if err != nil {
				return nil, err
			}
			files = append(files, tarfile.File{Path: name, Mode: 0o644, Content: content})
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
	return slices.DeleteFunc(files, func(f tarfile.File) bool { return strings.HasSuffix(f.Path, "_test.go") }), nil
}

const folder = "tranche/"

// pack writes the kind of archive that its name says, with everything in one folder.
func pack(name string, files []tarfile.File) error {
	out, err := os.Create(name)
	if err != nil {
		return err
	}
	files = slices.Clone(files)
	for i := range files {
		files[i].Path = folder + files[i].Path
	}
	write := writeGzipped
	if strings.HasSuffix(name, ".zip") {
		write = writeZip
	}
	return errors.Join(write(out, files), out.Close())
}

func writeGzipped(out io.Writer, files []tarfile.File) error {
	compressed := gzip.NewWriter(out)
	return errors.Join(tarfile.Write(compressed, files, packed), compressed.Close())
}

func writeZip(out io.Writer, files []tarfile.File) error {
	archive := zip.NewWriter(out)
	for _, f := range files {
		header := &zip.FileHeader{Name: f.Path, Method: zip.Deflate, Modified: packed}
		header.SetMode(fs.FileMode(f.Mode & 0o777))
		entry, err := archive.CreateHeader(header)
		if err != nil {
			return err
		}
		if _, err := entry.Write(f.Content); err != nil {
			return err
		}
	}
	return archive.Close()
}
