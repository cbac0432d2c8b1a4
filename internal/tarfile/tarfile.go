// Package tarfile writes the archives of the image and of a release.
package tarfile

import (
	"archive/tar"
	"io"
	"time"
)

// File is an entry. A path that ends in a slash is a directory.
type File struct {
	Path    string
	Mode    int64
	Content []byte
}

// Write gives all files one time and no owner, so that the same files give the same bytes.
func Write(out io.Writer, files []File, modified time.Time) error {
	archive := tar.NewWriter(out)
	for _, f := range files {
		if err := archive.WriteHeader(&tar.Header{Name: f.Path, Mode: f.Mode, Size: int64(len(f.Content)), ModTime: modified}); err != nil {
			return err
		}
		if _, err := archive.Write(f.Content); err != nil {
			return err
		}
	}
	return archive.Close()
}
