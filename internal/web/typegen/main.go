// Command typegen prints the types of package page in TypeScript, so that the browser's code is checked against them.
package main

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tranche-dev/tranche/internal/web/page"
)

func main() {
	fmt.Println("// Generated from internal/web/page by `make web`. Do not edit.")
	printUnion(page.Results())
	printUnion(page.Verbs())
	g := generator{
		reflect.TypeFor[page.Session](), reflect.TypeFor[page.Overview](), reflect.TypeFor[page.Job](), reflect.TypeFor[page.Run](),
		reflect.TypeFor[page.Log](), reflect.TypeFor[page.Rejects](), reflect.TypeFor[page.Form](), reflect.TypeFor[page.Plan](),
		reflect.TypeFor[page.Action](), reflect.TypeFor[page.Started](),
	}
	for i := 0; i < len(g); i++ { //nolint:intrange,modernize // it grows
		fmt.Printf("\nexport interface %s {\n", nameOf(g[i]))
		g.printFields(g[i])
		fmt.Println("}")
	}
}

func printUnion[T ~string](values []T) {
	var quoted []string
	for _, value := range values {
		quoted = append(quoted, fmt.Sprintf("%q", value))
	}
	fmt.Printf("\nexport type %s = %s;\n", reflect.TypeFor[T]().Name(), strings.Join(quoted, " | "))
}

// generator holds the structs that have been met.
type generator []reflect.Type

func (g *generator) printFields(t reflect.Type) {
	for field := range t.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case field.Anonymous:
			g.printFields(field.Type)
		case field.IsExported() && strings.HasPrefix(options, "omit"):
			fmt.Printf("  %s?: %s;\n", name, g.spell(field.Type))
		case field.IsExported():
			fmt.Printf("  %s: %s;\n", cmp.Or(name, field.Name), g.spell(field.Type))
		}
	}
}

func (g *generator) spell(t reflect.Type) string {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[page.Result]() || t == reflect.TypeFor[page.Verb]():
		return t.Name()
	case kind == reflect.String || t == reflect.TypeFor[time.Time]() || t == reflect.TypeFor[metav1.Time]():
		return "string"
	case kind == reflect.Bool:
		return "boolean"
	case kind == reflect.Pointer:
		return g.spell(t.Elem())
	case kind == reflect.Slice:
		return g.spell(t.Elem()) + "[]"
	case kind == reflect.Map:
		return "Record<string, " + g.spell(t.Elem()) + ">"
	case kind != reflect.Struct:
		return "number"
	case !slices.Contains(*g, t):
		*g = append(*g, t)
	}
	return nameOf(t)
}

// nameOf tells the API's Rejects from the screen's.
func nameOf(t reflect.Type) string {
	if t.Name() == "Rejects" && t != reflect.TypeFor[page.Rejects]() {
		return "RejectCounts"
	}
	return t.Name()
}
