package compile

import (
	"context"
	"fmt"
	"regexp"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/catalog"
	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/connector/sql"
)

// bookmarked returns the reader's options of a step that goes on from its last run, with the default for seen, and its ends.
func (b *builder) bookmarked(step *v1alpha1.Step) (*v1alpha1.Reader, connector.Ends) {
	reader := step.Reader.DeepCopy()
	connection, folder, hasFolder := definition.OutputFolder(step)
	if seen := definition.BookmarkOf(reader).Seen; *seen == nil && hasFolder {
		name := fmt.Sprintf("%s.tranche-seen-%s-%s.json", folder, b.Run.Namespace, b.job.Name)
		*seen = &options.SeenFile{Connection: connection, File: options.Path(name)}
	}
	url, _ := address(b, catalog.Of(reader).Connection) // The reader gives any error.
	ends := connector.Ends{Source: definition.Place(url)}
	var filled []table
	var topics []*options.KafkaWriter
	for _, writer := range step.Writers {
		if catalog.Of(&writer).Files { // Each run has its own, and another folder has another position.
			continue
		}
		for _, setting := range options.Settings("", writer) {
			if setting.Pinned && setting.Kind != options.IsConnection && setting.Key != "staging" {
				ends.Target += fmt.Sprintf("%q", setting.Text)
			}
		}
		if writer.When != "" || writer.ForEach != "" {
			continue
		}
		if writer.Kafka != nil && !insertion.MatchString(string(writer.Kafka.Topic)) { // Otherwise each run may have its own.
			topics = append(topics, writer.Kafka)
		}
		if writer.SQL == nil || writer.SQL.Table == "" {
			continue
		}
		if db, err := database(b, writer.SQL.Connection); err == nil { // The writer reports the error.
			filled = append(filled, table{db, writer.SQL.Table})
		}
	}
	ends.Empty = func(ctx context.Context) (bool, error) { return b.anyEmpty(ctx, filled, topics) }
	// With one writer, from says what the user takes to be there already.
	if reader.SQL == nil || reader.SQL.Incremental.From == "" || len(step.Writers) > 1 {
		ends.Used = func(ctx context.Context) (string, error) { return b.usedTarget(ctx, step) }
	}
	return reader, ends
}

func (b *builder) anyEmpty(ctx context.Context, tables []table, topics []*options.KafkaWriter) (bool, error) {
	for _, table := range tables {
		if empty, err := sql.Empty(ctx, table.db, table.name); empty || err != nil {
			return empty, err
		}
	}
	for _, topic := range topics {
		if used, err := b.topicHasHadMessages(ctx, topic); !used || err != nil {
			return !used, err
		}
	}
	return false, nil
}

// newSQLReader is incremental if the options say so.
func newSQLReader(db *sql.DB, o options.SQLReader, ends connector.Ends, env connector.Env) (Reader, error) {
	if o.Incremental != nil {
		return sql.NewIncrementalReader(db, o, ends, env)
	}
	return sql.NewReader(db, o, env)
}

// insertion matches what a template inserts into a path.
var insertion = regexp.MustCompile(`\$\((?:[^()]|\([^()]*\))*\)`)
