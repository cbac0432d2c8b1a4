package validate

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/catalog"
	"github.com/tranche-dev/tranche/internal/expr"
	"github.com/tranche-dev/tranche/runner/record"
)

// shape is what validation knows of the items at one point of a step.
type shape struct {
	schema *record.Schema
	// open says that there may be further fields, known only once the reader is open.
	open bool
	// listening is set in a listener, whose expressions also see the event.
	listening bool
}

// noItem is for the expressions that stand where there is no item.
var noItem shape

func unknownShape() shape { return shape{schema: record.NewSchema(), open: true} }

func (s shape) with(name options.FieldName, kind record.Type) shape {
	s.schema, _ = s.schema.With(record.Field{Name: string(name), Type: kind})
	return s
}

func (c *checker) compilerFor(item shape) *expr.Compiler {
	switch {
	case item.listening:
		return c.compiler.Listening()
	case item.open:
		return c.compiler.Open()
	}
	return c.compiler
}

// settings checks expressions, templates and the names of connections.
func (c *checker) settings(settings []options.Setting, in shape) {
	for _, setting := range settings {
		if setting.Kind == options.IsConnection {
			c.connectionUse(setting)
		}
		scheme, _, isURL := strings.Cut(setting.Text, "://")
		isPath := setting.Kind == options.IsTemplate && setting.PerStep && setting.Pinned
		if _, err := catalog.Scheme(scheme, "files"); isPath && isURL && err == nil {
			c.Add(setting.Field, "is a URL; put the bucket or server in spec.connections, name it in connection, and give the path within it")
		}
		c.notTemplate(setting)
		_, err := c.compilerFor(in).CheckSetting(setting, in.schema)
		c.Check(setting.Field, err)
	}
}

// typed checks an expression, and that its type is among those wanted, if any.
// It returns the type, which is dynamic if unknown.
func (c *checker) typed(field string, source options.Expression, in shape, wanted ...record.Type) record.Type {
	if source == "" {
		return record.Dynamic
	}
	info, err := c.compilerFor(in).Check(string(source), in.schema)
	if !c.Check(field, err) {
		return record.Dynamic
	}
	if len(wanted) > 0 && info.Type != record.Dynamic && !slices.Contains(wanted, info.Type) {
		c.Add(field, "must give a %s, but its type is %s", wanted[0], info.Type)
	}
	return info.Type
}

var (
	// insertion finds $( before a name, perhaps inside calls. It captures what may stand before it as a dollar quote's tag,
	// the name, and the character after it.
	insertion = regexp.MustCompile(`(\$\w*)?\$\(\s*(?:[\w.]+\(\s*)*(\w+)\s*([.\[)])`)
	variables = []string{"params", "run", "step", "context", "state", "item", "source"}

	sqlPiece    = regexp.MustCompile(`(?s)'[^']*'|"[^"]*"|--[^\n]*|/\*.*?\*/`)
	cypherPiece = regexp.MustCompile(`(?s)'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|//[^\n]*|/\*.*?\*/|[:&|!]\s*\$\(\s*item\b`)
)

// withoutSyntax removes the pieces that are not quoted: comments, and Cypher's own $( ) for a dynamic label.
func withoutSyntax(pieces *regexp.Regexp, text string) string {
	return pieces.ReplaceAllStringFunc(text, func(piece string) string {
		if piece[0] == '\'' || piece[0] == '"' {
			return piece
		}
		return " "
	})
}

// notTemplate refuses $( ) in a query or name that is sent as it stands, where it would quietly match nothing.
func (c *checker) notTemplate(setting options.Setting) {
	if setting.Kind != options.IsLiteral {
		return
	}
	switch setting.Key {
	case "query", "text":
		c.refuseInsertion(setting.Field, withoutSyntax(sqlPiece, setting.Text),
			"write a placeholder without quotes in its place ($1, or ? in MySQL), and put the expression in args")
	case "cypher":
		c.refuseInsertion(setting.Field, withoutSyntax(cypherPiece, setting.Text),
			"write $NAME without quotes in its place, and put the expression in params, which are Cypher's args")
	case "table", "staging", "collection":
		c.refuseInsertion(setting.Field, setting.Text, "write the name out")
	}
}

func (c *checker) refuseInsertion(field, text, advice string) {
	for _, match := range insertion.FindAllStringSubmatch(text, -1) {
		tag, name, bare := match[1], match[2], match[3] == ")"
		isParameter := slices.ContainsFunc(c.job.Spec.Parameters, func(p v1alpha1.Parameter) bool { return p.Name == name })
		if tag == "" && (bare && isParameter || !bare && slices.Contains(variables, name)) {
			c.Add(field, "this is not a template, so $( ) would be sent as it stands; %s", advice)
			return
		}
	}
}
