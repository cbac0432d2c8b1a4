package mongo

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	driver "go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/readconcern"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/document"
	"github.com/tranche-dev/tranche/internal/connect/fieldspec"
	"github.com/tranche-dev/tranche/internal/connect/mapping"
	"github.com/tranche-dev/tranche/internal/failure"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/record"
)

// Reader yields a collection's documents. It is a [runner.Stream],
// [runner.Locator], [runner.Weigher] and [record.Source].
type Reader struct {
	*document.Picker
	db      *DB
	options options.MongoReader
	env     connector.Env
	keys    []string

	cursor *mongo.Cursor
	at     position
	weight int
}

type position struct {
	Read int64 `json:"read"`
	// After has the last document's keys, as BSON.
	After []bson.RawValue `json:"after,omitempty"`
	// Filter is the one in force, since a position means nothing under another.
	Filter string `json:"filter"`
}

// NewReader returns a reader of a collection.
func NewReader(db *DB, o options.MongoReader, env connector.Env) (r *Reader, err error) {
	r = &Reader{db: db, options: o, env: env, keys: fieldspec.Names(o.Keys)}
	if !slices.Contains(r.keys, "_id") {
		r.keys = append(r.keys, "_id")
	}
	r.Picker, err = document.NewPicker(o.Fields)
	return r, err
}

// Open implements [runner.Stream].
func (r *Reader) Open(ctx context.Context, state runner.State) error {
	filter, err := r.filter(ctx)
	if err != nil {
		return fmt.Errorf("filter: %w", err)
	}
	if err := r.restore(state); err != nil {
		return err
	}
	if len(r.at.After) > 0 {
		filter = bson.M{"$and": bson.A{filter, after(r.keys, r.at.After)}}
	}
	projection, err := r.projection()
	if err != nil {
		return fmt.Errorf("projection: %w", err)
	}
	order := bson.D(mapping.Each(r.keys, func(key string) bson.E { return bson.E{Key: key, Value: 1} }))
	// MongoDB reads a misspelt collection as an empty one.
	name := string(r.options.Collection)
	names, err := r.db.database.ListCollectionNames(ctx, bson.M{}, driver.ListCollections().SetAuthorizedCollections(true))
	if err != nil {
		return classify(err)
	} else if !slices.Contains(names, name) {
		return fmt.Errorf("the database %q has no collection %q%s", r.db.database.Name(), name, record.Suggest(name, names))
	}
	collection := r.db.database.Collection(name,
		driver.Collection().SetReadPreference(r.db.readPreference).SetReadConcern(readconcern.Majority()))
	if r.options.Projection == nil && len(r.at.After) == 0 {
		// The projection would hide the keys that a field is a slip for. Find reports any failure.
		sample, _ := collection.FindOne(ctx, filter).Raw()
		object, _ := decodeDocument(sample)
		if err := r.CheckSpelling(object); err != nil {
			return err
		}
	}
	r.cursor, err = collection.Find(ctx, filter,
		driver.Find().SetSort(order).SetProjection(projection).SetAllowDiskUse(true).SetBatchSize(window))
	return classify(err)
}

func (r *Reader) restore(state runner.State) error {
	var filter []byte
	if r.options.Filter != nil {
		canonical, _ := parseObject(r.options.Filter) // Open has parsed it.
		filter, _ = bson.MarshalExtJSON(canonical, false, false)
	}
	r.at = position{Filter: string(filter)}
	if state == nil {
		return nil
	}
	if err := json.Unmarshal(state, &r.at); err != nil {
		return runner.WithReason(runner.ReasonCheckpointLost, err)
	}
	if r.at.Filter != string(filter) || len(r.at.After) > 0 && len(r.at.After) != len(r.keys) {
		return runner.WithReason(runner.ReasonDefinitionChanged, fmt.Errorf(
			"the step is half done and its filter or keys have changed; "+
				"change them back (the filter was %s), or restart with restartFrom", r.at.Filter))
	}
	return nil
}

func (r *Reader) filter(ctx context.Context) (any, error) {
	params, err := document.Params(ctx, r.env, r.options.Params, func(v record.Value) (record.Value, error) { return v, nil })
	if err != nil {
		return nil, err
	}
	filter, err := parseObject(r.options.Filter)
	if err != nil {
		return nil, err
	}
	return bind(filter, params, false)
}

func (r *Reader) projection() (bson.D, error) {
	projection, err := parseObject(r.options.Projection)
	for _, element := range projection {
		for _, key := range r.keys {
			kept := element.Value == true || element.Value == int32(1)
			if root, _, _ := strings.Cut(key, "."); !kept && (element.Key == key || element.Key == root) {
				return nil, fmt.Errorf("it must leave the key %q as it is", key)
			}
		}
	}
	if r.options.Projection != nil {
		return projection, err
	}
	paths := slices.Clone(r.keys)
	for _, field := range r.options.Fields {
		paths = append(paths, cmp.Or(field.Column, string(field.Name)))
	}
	for _, path := range paths {
		root, _, _ := strings.Cut(path, ".")
		if !slices.ContainsFunc(projection, func(e bson.E) bool { return e.Key == root }) {
			projection = append(projection, bson.E{Key: root, Value: 1})
		}
	}
	return projection, nil
}

// Read implements [runner.Reader].
func (r *Reader) Read(ctx context.Context) (record.Record, error) {
	if !r.cursor.Next(ctx) {
		if err := r.cursor.Err(); err != nil {
			return record.Record{}, classify(err)
		}
		r.WarnOfUnseen(ctx)
		return record.Record{}, io.EOF
	}
	raw := r.cursor.Current
	keys := make([]bson.RawValue, len(r.keys))
	for i, key := range r.keys {
		value := raw.Lookup(strings.Split(key, ".")...)
		if value.IsZero() || value.Type == bson.TypeArray {
			return record.Record{}, failure.BadKey("the key %q of the document %s is missing or an array, so the step could not resume; "+
				"filter such documents out, or keep the key in the projection", key, raw.Lookup("_id"))
		}
		keys[i] = bson.RawValue{Type: value.Type, Value: slices.Clone(value.Value)}
	}
	r.at.Read, r.at.After, r.weight = r.at.Read+1, keys, 2*len(raw)
	object, err := decodeDocument(raw)
	if err != nil {
		return record.Record{}, runner.BadInput(raw.String(), err)
	}
	r.weight = max(r.weight, object.Weight())
	return r.Pick(object, r.Location())
}

// Location implements [runner.Locator].
func (r *Reader) Location() runner.Location {
	return runner.Location{Source: string(r.options.Collection), Line: r.at.Read}
}

// Weight implements [runner.Weigher].
func (r *Reader) Weight() int { return r.weight }

// Save implements [runner.Stream].
func (r *Reader) Save(context.Context) (runner.State, error) { return json.Marshal(r.at) }

// Close implements [runner.Stream].
func (r *Reader) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), selectionTimeout)
	defer cancel()
	_ = r.cursor.Close(ctx) // The server drops an abandoned cursor by itself.
	return nil
}

func parseObject(object *options.Object) (document bson.D, err error) {
	if object == nil {
		return bson.D{}, nil
	}
	err = bson.UnmarshalExtJSON(object.JSON, false, &document)
	return document, err
}

// bind replaces each {$param: NAME}. No value can be an operator, as encode
// refuses keys with $, nor within an expression the path of a field.
func bind(node any, params map[string]record.Value, inExpression bool) (_ any, err error) {
	switch node := node.(type) {
	case bson.A:
		for i := range node {
			node[i], err = bind(node[i], params, inExpression)
			if err != nil {
				return nil, err
			}
		}
	case bson.D:
		if len(node) == 1 && node[0].Key == "$param" {
			return param(fmt.Sprint(node[0].Value), params, inExpression)
		}
		for i, element := range node {
			if slices.Contains([]string{"$where", "$function"}, element.Key) {
				return nil, fmt.Errorf("%s runs JavaScript, which a value could alter; use $expr", element.Key)
			}
			node[i].Value, err = bind(element.Value, params, inExpression || element.Key == "$expr")
			if err != nil {
				return nil, err
			}
		}
	}
	return node, nil
}

func param(name string, params map[string]record.Value, inExpression bool) (any, error) {
	value, given := params[name]
	if !given {
		return nil, fmt.Errorf("params has no %q", name)
	}
	encoded, err := encode(value)
	if err != nil {
		return nil, fmt.Errorf("params: %q: %w", name, err)
	} else if inExpression {
		return bson.M{"$literal": encoded}, nil
	}
	return encoded, nil
}

// after matches what sorts after the keys' values. It uses $expr, because a
// plain $gt passes over values of other types.
func after(keys []string, values []bson.RawValue) bson.M {
	compare := func(operator string) bson.M {
		return bson.M{"$expr": bson.M{operator: bson.A{"$" + keys[0], bson.M{"$literal": values[0]}}}}
	}
	if len(keys) == 1 {
		return compare("$gt")
	}
	return bson.M{"$and": bson.A{compare("$gte"), bson.M{"$or": bson.A{compare("$gt"), after(keys[1:], values[1:])}}}}
}
