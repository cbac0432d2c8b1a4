package testenv

import (
	"archive/zip"
	"bytes"
	"io"
)

// Zip returns an archive that stores its entries as they are. It takes their names and contents in turn.
func Zip(entries ...string) string {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for i := 0; i < len(entries); i += 2 {
		entry, _ := archive.CreateHeader(&zip.FileHeader{Name: entries[i]}) // A buffer takes anything.
		_, _ = io.WriteString(entry, entries[i+1])
	}
	_ = archive.Close()
	return file.String()
}
