package compile

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/internal/file/fileset"
	"github.com/tranche-dev/tranche/internal/transform"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector/sql"
	"github.com/tranche-dev/tranche/runner/record"
)

type planner = func(context.Context) ([]runner.Part, error)

func (b *builder) partitioned(field string, spec *v1alpha1.Step, listeners []itemListener) runner.Action {
	// Parts are built while others work, so each gets a builder of its own.
	forPart := func(part runner.Part) *builder {
		return &builder{compilation: b.compilation, job: b.job, parameters: b.parameters, compiler: b.compiler, part: part}
	}
	p := runner.Partitioning{
		Parallelism: int(spec.Partition.Parallelism), InPods: spec.Partition.Mode == v1alpha1.InPods, Add: transform.AddTotal,
		Work: func(part runner.Part) (runner.PartWork, error) {
			b := forPart(part)
			return b.work(field, spec, listeners), b.problems.Err()
		},
	}
	for _, total := range spec.Totals {
		p.Totals = append(p.Totals, string(total.Name))
	}
	if spec.Partition.Files != nil {
		p.Verify = func(ctx context.Context, part runner.Part, mark []byte) error {
			reader, err := forPart(part).reader(spec)
			if file, ok := reader.(*fileset.FileReader); ok && err == nil {
				return file.Verify(ctx, mark)
			}
			return err
		}
	}
	if spec.Distinct != nil || spec.GroupBy != nil {
		p.Check = b.partsCheck(spec, forPart)
	}
	var err error
	p.Plan, err = b.planner(spec)
	b.problems.Check(field+".partition", err)

	b.work(field, spec, listeners) // Its mistakes are the job's, before any work.
	return runner.Partition(p)
}

func (b *builder) planner(step *v1alpha1.Step) (planner, error) {
	spec := step.Partition
	switch {
	case spec.Topic != nil: // The reader makes the parts.
		return nil, nil
	case spec.Custom != nil:
		return custom(b, PartitionerKind, spec.Custom)
	case spec.Values != nil:
		return func(context.Context) (parts []runner.Part, _ error) {
			for _, value := range spec.Values {
				parts = append(parts, runner.Part{Name: value})
			}
			return parts, nil
		}, nil
	}
	reader, _ := b.reader(step) // Its error is reported with the step's.
	// A step that writes files has all of its parts, even empty ones, so that none of an earlier run's files stays among them.
	least := func(count int32) int { return int(count) * min(1, len(definition.OutputFiles("", step))) }
	return func(ctx context.Context) ([]runner.Part, error) {
		switch reader := reader.(type) {
		case *sql.Reader:
			ranges, err := reader.Ranges(ctx, string(spec.Range.Key), int(spec.Range.Count))
			bounds := make([]record.Stored, len(ranges))
			for i, r := range ranges {
				bounds[i] = record.Stored{r.From, r.To}
			}
			return numbered(bounds, least(spec.Range.Count), err)
		case *fileset.Reader:
			if spec.Lines != nil {
				spans, err := reader.Cut(ctx, int(spec.Lines.Count))
				return numbered(spans, least(spec.Lines.Count), err)
			}
			return fileParts(reader.Matches(ctx))
		}
		return nil, errors.New("this reader cannot be partitioned")
	}, nil
}

// numbered names parts from 0, with leading zeros, so that their files sort in order.
// If there are fewer shares than least, the parts beyond them have no data.
func numbered[T any](shares []T, least int, err error) ([]runner.Part, error) {
	parts := make([]runner.Part, max(len(shares), least))
	for i := range parts {
		parts[i].Name = fmt.Sprintf("%0*d", len(strconv.Itoa(len(parts)-1)), i)
		if i < len(shares) {
			data, encodeErr := json.Marshal(shares[i])
			parts[i].Data, err = string(data), errors.Join(err, encodeErr)
		}
	}
	return parts, err
}

// fileParts names each part after its file, with as much of its folders' names as tells them apart.
func fileParts(files []string, err error) ([]runner.Part, error) {
	if err != nil {
		return nil, err
	}
	folder, _ := path.Split(files[0])
	for slices.ContainsFunc(files, func(file string) bool { return !strings.HasPrefix(file, folder) }) {
		folder, _ = path.Split(strings.TrimSuffix(folder, "/"))
	}
	parts, taken := make([]runner.Part, len(files)), map[string]bool{}
	for i, file := range files {
		name := strings.ToValidUTF8(strings.ReplaceAll(strings.TrimPrefix(file, folder), "/", "_"), "_")
		for taken[name] {
			name = "_" + name
		}
		// Escaping gets a name that is not UTF-8 through JSON.
		parts[i], taken[name] = runner.Part{Name: name, Data: strconv.Quote(url.PathEscape(file))}, true
	}
	return parts, nil
}

// share confines a reader to the builder's part.
func (b *builder) share(reader Reader, spec *v1alpha1.Partition) (Reader, error) {
	data := []byte(b.part.Data)
	rows, _ := reader.(*sql.Reader)
	files, _ := reader.(*fileset.Reader)
	switch {
	case b.part.Name == "":
	case spec.Range != nil && b.part.Data == "":
		return rows.Within(sql.Range{Key: string(spec.Range.Key), Empty: true}), nil
	case spec.Range != nil:
		bounds := make(record.Stored, 2)
		err := json.Unmarshal(data, &bounds)
		return rows.Within(sql.Range{Key: string(spec.Range.Key), From: bounds[0], To: bounds[1]}), err
	case spec.Lines != nil && b.part.Data == "":
		return files.Within(fileset.Span{Empty: true}), nil
	case spec.Lines != nil:
		var span fileset.Span
		err := json.Unmarshal(data, &span)
		return files.Within(span), err
	case spec.Files != nil:
		name, err := url.PathUnescape(strings.Trim(b.part.Data, `"`))
		return files.Only(name), err
	}
	return reader, nil
}

// partitionPins hold a half-done step to the way in which it was split. Its parts stay as they were planned.
func partitionPins(spec *v1alpha1.Partition, pins map[string]string) {
	if spec == nil {
		return
	}
	pins["partition"] = fmt.Sprint(spec.Files != nil, spec.Lines != nil, spec.Values != nil, spec.Custom != nil)
	pins["partition.mode"] = strconv.FormatBool(spec.Mode == v1alpha1.InPods)
	if spec.Topic != nil {
		pins["partition.topic"] = "true"
	}
	if spec.Values != nil {
		pins["partition.values"] = fmt.Sprintf("%q", slices.Sorted(slices.Values(spec.Values)))
	}
	if spec.Range != nil {
		pins["partition.range.key"] = string(spec.Range.Key)
	}
}
