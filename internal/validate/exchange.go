package validate

import (
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/catalog"
	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/internal/file/filename"
)

// exchangedFiles gives early what a run would refuse, as far as the manifest's own text shows it.
func (c *checker) exchangedFiles(field string, step *v1alpha1.Step) {
	repeatable := !catalog.Of(step.Reader).Queue
	for i := range step.Writers {
		use := catalog.Of(&step.Writers[i])
		repeatable = repeatable && (use.Files || use.Key == "custom")
		hasKeys := slices.ContainsFunc(options.Settings("", use.Options), func(s options.Setting) bool { return s.Parent == "pgp" })
		if use.Files && filename.PromisesPGP(string(use.Path)) && !hasKeys {
			c.Add(index(field+".writers", i)+"."+use.Key+".path", "the file would be clear text; set pgp.encryptTo, or give it another ending")
		}
	}
	for _, file := range definition.RejectsFile(field, step) {
		if filename.PromisesPGP(file.Path) {
			c.Add(field+".skip.rejects.path", "the file would be clear text, as rejects are not encrypted; give it another ending")
		}
	}
	for _, file := range definition.OutputFiles(field, step) {
		onServer := slices.ContainsFunc(c.job.Spec.Connections, func(connection v1alpha1.Connection) bool {
			scheme, _ := catalog.Scheme(strings.TrimSpace(connection.URL), "files") // Any mistake has been reported.
			return connection.Name == file.Connection && scheme == "sftp"
		})
		if onServer && !repeatable {
			c.Add(file.Field, "a file for an SFTP server is made again after a crash, so its step can write only files and cannot read a queue; "+
				"write the file to a volume or bucket, and send it with a files step")
		}
	}
}
