package compile

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/catalog"
	"github.com/tranche-dev/tranche/internal/connect/fieldspec"
	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/internal/file/filename"
	"github.com/tranche-dev/tranche/internal/rejects"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/connector/fixed"
	"github.com/tranche-dev/tranche/runner/record"
	"github.com/tranche-dev/tranche/runner/storage"
)

// Rejects describes the rejects of one of the job's steps. It is a [rejects.Steps].
func (p *Program) Rejects(name string) (*rejects.Step, error) {
	b := p.shared.builder(&p.shared.definition.Job, p.shared.Parameters)
	at := definition.StepIndex(&b.job.Spec, options.Name(name))
	if at < 0 || b.job.Spec.Steps[at].Reader == nil {
		return nil, nil
	}
	spec := &b.job.Spec.Steps[at]
	step := &rejects.Step{
		Form: formOf(spec), Parted: spec.Partition != nil,
		Refusal: func(phase runner.Phase) string { return b.whyNoReplay(spec, phase) },
		Work: func(reader *rejects.Reader, round string) (runner.Action, error) {
			field := index("spec.steps", at)
			_, ofJob := b.listeners("spec.listeners", b.job.Spec.Listeners)
			_, ofStep := b.listeners(field+".listeners", spec.Listeners)
			return b.chunk(field, late(spec, round), reader, slices.Concat(ofJob, ofStep), nil), b.problems.Err()
		},
	}
	if spec.Skip == nil || spec.Skip.Rejects == nil {
		return step, nil
	}
	var err error
	step.Path = b.pattern(spec.Skip.Rejects.Path)
	step.Backend, err = b.env().Storage(spec.Skip.Rejects.Connection)
	return step, err
}

// Open opens a file where the job's pod can reach it.
func (p *Program) Open(ctx context.Context, connection options.Name, name string) (io.ReadCloser, error) {
	backend, err := p.shared.builder(&p.shared.definition.Job, p.shared.Parameters).env().Storage(connection)
	if err != nil {
		return nil, err
	}
	content, _, err := backend.Open(ctx, name)
	return content, err
}

// pattern matches a path, whatever those of its values were that only a running step knows.
func (b *builder) pattern(path options.Path) (pattern storage.Path) {
	rest := string(path)
	for _, inserted := range insertion.FindAllString(rest, -1) {
		var before string
		before, rest, _ = strings.Cut(rest, inserted)
		part := storage.Part{Text: b.known(options.Setting{Kind: options.IsTemplate, Text: inserted}), Inserted: true}
		if part.Text == inserted {
			part = storage.Part{Text: "*"}
		}
		pattern = append(pattern, storage.Part{Text: storage.Escape(before)}, part)
	}
	return append(pattern, storage.Part{Text: storage.Escape(rest)})
}

// whyNoReplay says why a step cannot take a record late.
func (b *builder) whyNoReplay(spec *v1alpha1.Step, phase runner.Phase) string {
	const way = "; mend the input, and load it again"
	if stages := slices.DeleteFunc(definition.WholeInputStages(spec), func(s string) bool { return s == "sort" }); len(stages) > 0 &&
		phase != runner.PhaseProcess && phase != runner.PhaseWrite {
		return fmt.Sprintf("it was rejected before %s, which needs the whole input at once", stages[0]) + way
	}
	recipients := 0
	for _, writer := range spec.Writers {
		if writer.SQL != nil && writer.SQL.Mode == options.Replace {
			return "its step replaces the rows of " + writer.SQL.Table + ", which may be a later run's by now" + way
		}
		first := slices.IndexFunc(spec.Writers, func(w v1alpha1.Writer) bool { return w.SQL != nil })
		if use := catalog.Of(&writer); !use.Files && !use.Idempotent &&
			(writer.SQL == nil || !b.sameDatabase(writer.SQL.Connection, spec.Writers[first].SQL.Connection)) {
			recipients++
		}
	}
	if recipients > 1 && phase == runner.PhaseWrite {
		return "one of its step's writers may have delivered it before another refused it"
	}
	if info, _ := b.compiler.Inspect(options.Settings("", v1alpha1.Step{Processors: spec.Processors, Writers: spec.Writers})...); info.
		Reads("step.partitionData") {
		return "its step uses step.partitionData, which is not kept" + way
	}
	return ""
}

// endsInExtension matches a path whose own text ends it, and not an inserted value.
var endsInExtension = regexp.MustCompile(`\.\w+$`)

// late returns a step as it takes the records of a replay: they show chunk by chunk, and each file is one of the round's own.
func late(spec *v1alpha1.Step, round string) *v1alpha1.Step {
	spec = spec.DeepCopy()
	for i := range spec.Writers {
		writer := &spec.Writers[i]
		if writer.SQL != nil && writer.SQL.Table != "" {
			writer.SQL.Atomic, writer.SQL.Staging = new(false), ""
		}
		if use := catalog.Of(writer); use.Files {
			path := string(use.Path)
			if endsInExtension.MatchString(path) {
				path = filename.WithSuffix(path, round)
			} else {
				path += "-" + round
			}
			optionsOf(writer).FieldByName("Path").SetString(path)
		}
	}
	return spec
}

// optionsOf returns the options that a reader or writer has, to be changed.
func optionsOf[U v1alpha1.Reader | v1alpha1.Writer](union *U) reflect.Value {
	for _, member := range reflect.ValueOf(union).Elem().Fields() {
		if member.Kind() == reflect.Pointer && !member.IsNil() {
			return member.Elem()
		}
	}
	return reflect.ValueOf(struct{}{})
}

func optionOf[T any](all reflect.Value, name string) (value T) {
	if field := all.FieldByName(name); field.IsValid() {
		value, _ = reflect.TypeAssert[T](field)
	}
	return value
}

func formOf(spec *v1alpha1.Step) (form rejects.Form) {
	reader, all := spec.Reader, optionsOf(spec.Reader)
	input := options.Input{
		Fields: optionOf[[]options.Field](all, "Fields"), NullValues: optionOf[[]string](all, "NullValues"),
		Numbers: optionOf[*options.Numbers](all, "Numbers"),
	}
	queue := cmp.Or(reader.AMQP, reader.JMS)
	isJSON := reader.JSON != nil || reader.JSONL != nil || reader.List != nil || reader.HTTP != nil || queue != nil && len(queue.Fields) > 0 ||
		reader.Kafka != nil && len(reader.Kafka.Fields) > 0
	isLines := reader.CSV != nil || reader.Text != nil || reader.Fixed != nil
	form.Quoted = isJSON
	if spec.Join == nil && spec.GroupBy == nil {
		form.Untyped = isJSON || isLines || reader.XML != nil
		if schema, _ := catalog.Of(reader).CheckReader(); schema.Len() > 0 {
			form.Schema = schema
			form.Fields, form.Layouts = declaredFields(input, optionOf[[]options.Layout](all, "Layouts"), optionOf[*options.Span](all, "Span"))
		}
	}
	switch {
	case reader.Kafka != nil:
		form.Parse = kafkaParser(*reader.Kafka)
	case isJSON && (queue == nil || queue.IDField == ""):
		form.Parse = parser(&v1alpha1.Reader{JSONL: &options.JSONLReader{Input: input}})
	case isLines && (reader.Fixed == nil || reader.Fixed.Unit != options.Bytes && reader.Fixed.RecordLength == 0): // A reject has no bytes.
		form.Parse = parser(reader)
		if input.Numbers == nil && reader.Text == nil {
			commas := reader.DeepCopy()
			optionsOf(commas).FieldByName("Numbers").Set(reflect.ValueOf(&options.Numbers{Decimal: ",", Thousands: "."}))
			form.Parse = unlessAmbiguous(form.Parse, parser(commas))
		}
	}
	declared := slices.Clone(input.Fields)
	for _, layout := range optionOf[[]options.Layout](all, "Layouts") {
		declared = append(declared, layout.Fields...)
	}
	for _, field := range declared {
		if field.Scale != 0 {
			form.Scaled = append(form.Scaled, string(field.Name))
		}
	}
	return form
}

type textParser = func(header, text string) (record.Record, error)

// unlessAmbiguous refuses a text such as 1.234, which the other parser reads as another number. Only the rest of its file could tell.
func unlessAmbiguous(parse, other textParser) textParser {
	return func(header, text string) (record.Record, error) {
		item, err := parse(header, text)
		if err != nil {
			return item, err
		}
		if second, err := other(header, text); err == nil && second.String() != item.String() {
			return record.Record{}, fmt.Errorf("apart from its file the text is ambiguous, and may mean %.200s or %.200s; "+
				"set the reader's numbers, or give the record as that object", item, second)
		}
		return item, nil
	}
}

// declaredFields returns those of every record, and those of each layout if a record has just one.
func declaredFields(input options.Input, layouts []options.Layout, span *options.Span) ([]fieldspec.Field, map[string][]fieldspec.Field) {
	compile := func(declared []options.Field) []fieldspec.Field {
		fields, _ := fieldspec.Fields(fixed.PlainFields(declared), input.Numbers) // Validation has passed them.
		return fields
	}
	all := compile(input.Fields)
	if len(layouts) == 0 || span != nil {
		for _, layout := range layouts {
			if layout.Into == "" {
				all = append(all, compile(layout.Fields)...)
			}
		}
		return all, nil
	}
	each := map[string][]fieldspec.Field{}
	for _, layout := range layouts {
		each[layout.Prefix] = compile(layout.Fields)
	}
	return nil, each
}

// aroundRecords are the options that say where a reader's file is, and what it has besides records.
var aroundRecords = []string{"Files", "Entries", "PGP", "Encoding", "SkipLines", "Trailer"}

// parser returns a [rejects.Form.Parse] that gives the reader a file of one record.
func parser(of *v1alpha1.Reader) textParser {
	spec := of.DeepCopy()
	all := optionsOf(spec)
	for _, name := range aroundRecords {
		if field := all.FieldByName(name); field.IsValid() {
			field.SetZero()
		}
	}
	all.FieldByName("Connection").SetString("reject")
	all.FieldByName("Path").SetString("record")
	all.FieldByName("FooterLines").Set(reflect.ValueOf(new(int32)))
	needsHeader := spec.CSV != nil && spec.CSV.Layouts == nil && spec.CSV.Span == nil && *cmp.Or(spec.CSV.Header, new(true))
	if needsHeader {
		spec.CSV.Header = new(true)
	}
	return func(header, text string) (record.Record, error) {
		if header == "" && needsHeader {
			return record.Record{}, rejects.ErrNoHeader
		}
		if spec.CSV != nil && spec.CSV.Delimiter != "" && !needsHeader {
			header = ""
		}
		if spec.JSONL != nil {
			text = strings.NewReplacer("\r", " ", "\n", " ").Replace(text) // JSON has them only between its values.
		}
		file := oneFile{content: []byte(strings.TrimPrefix(header+"\n"+text+"\n", "\n"))}
		reader, err := FileReader(spec, connector.Env{Buckets: func(options.Name) (storage.Backend, error) { return file, nil }})
		if err != nil {
			return record.Record{}, err
		}
		item, err := readOnly(reader)
		if where := runner.LocationOf(err); where != (runner.Location{}) {
			err = errors.New(strings.TrimPrefix(err.Error(), where.String()+": "))
		}
		return item, err
	}
}

// readOnly returns a reader's one record.
func readOnly(reader interface {
	Reader
	runner.Stream
},
) (record.Record, error) {
	ctx := runner.WithLogger(context.Background(), slog.New(slog.DiscardHandler))
	if err := reader.Open(ctx, nil); err != nil {
		return record.Record{}, err
	}
	defer func() { _ = reader.Close() }()
	item, err := reader.Read(ctx)
	if errors.Is(err, io.EOF) {
		return item, errors.New("the text holds no record; to leave a reject as it is, take its line out of the copy")
	} else if err != nil {
		return item, err
	}
	if _, err := reader.Read(ctx); !errors.Is(err, io.EOF) {
		return item, errors.New("the text holds more than one record")
	}
	return item, nil
}

// oneFile is a place that holds the same content under every name, to be read.
type oneFile struct {
	storage.Volumes
	content []byte
}

func (f oneFile) Look(_ context.Context, name string) (storage.File, error) {
	return storage.File{Name: name, Size: int64(len(f.content))}, nil
}

func (f oneFile) Open(ctx context.Context, name string) (storage.Content, storage.File, error) {
	file, err := f.Look(ctx, name)
	return inMemory{bytes.NewReader(f.content)}, file, err
}

type inMemory struct{ *bytes.Reader }

func (inMemory) Close() error { return nil }
