package draft

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/internal/catalog"
	"github.com/tranche-dev/tranche/internal/file/envelope"
	"github.com/tranche-dev/tranche/internal/file/filename"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/storage"
)

// findEntries chooses the files of a zip archive that hold its records.
func (d *draft) findEntries(ctx context.Context) error {
	if filename.IsPGP(d.file) {
		return errors.New("this is a PGP message; run this on a decrypted sample, and add pgp.decryptWith to the reader")
	}
	content, file, err := storage.Volumes{}.Open(ctx, d.file)
	if err != nil {
		return nil // The reader reports it.
	}
	defer func() { _ = content.Close() }()
	archive, err := envelope.OpenZip(content, file)
	if err != nil || d.Entries == "" && (len(archive.Entries) == 0 || archive.IsDocument()) {
		return nil // Likewise, if it should have been an archive.
	}
	all := archive.Entries
	if d.Entries == "" {
		if d.Entries, err = likelyEntries(all); err != nil {
			return err
		}
	}
	if err := archive.Choose(storage.Literal(d.Entries), envelope.BudgetOf(file.Size)); err != nil {
		return err
	}
	d.entry, d.several = archive.Entries[0].Name, len(archive.Entries) > 1
	chosen := map[envelope.Entry]bool{}
	for _, entry := range archive.Entries {
		chosen[entry] = true
	}
	if others := slices.DeleteFunc(all, func(entry envelope.Entry) bool { return chosen[entry] }); len(others) > 0 {
		d.ignored = append(d.ignored, "the entries "+envelope.Names(others))
	}
	return nil
}

// likelyEntries returns a pattern for the one kind of file that there is, or else for the one kind that holds data.
func likelyEntries(entries []envelope.Entry) (string, error) {
	var all, data []string
	for _, entry := range entries {
		_, format, wrapping := filename.Split(strings.ToLower(path.Base(entry.Name)))
		pattern := "*" + storage.Escape(format+wrapping)
		all = append(all, pattern)
		if format == ".json" || slices.ContainsFunc(catalog.Connectors, func(c catalog.Connector) bool {
			return c.Key != "text" && slices.Contains(c.Extensions, format)
		}) {
			data = append(data, pattern)
		}
	}
	for _, patterns := range [][]string{all, data} {
		if slices.Sort(patterns); len(slices.Compact(patterns)) == 1 {
			return patterns[0], nil
		}
	}
	return "", fmt.Errorf("the archive holds %s; set entries to the name or pattern of those to read", envelope.Names(entries))
}

// explainEntries adds to an error in a later entry that it may be a table of its own.
func (d *draft) explainEntries(err error) error {
	if source := runner.LocationOf(err).Source; d.several && strings.HasPrefix(source, d.file+"/") && source != d.file+"/"+d.entry {
		return fmt.Errorf("%w; if the entries hold different tables, set entries to the name of one", err)
	}
	return err
}
