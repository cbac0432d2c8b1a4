package base

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/view"
)

func TestTheStatusLineStaysBelowTheLogAndNeverWraps(t *testing.T) {
	var screen strings.Builder
	c := &Console{Out: &screen, width: func() int { return 5 }}
	c.SetStatus("█████████")
	fmt.Fprintln(c, "log")
	c.SetStatus("")
	assert.Equal(t, eraseLine+"████"+eraseLine+"log\n████"+eraseLine, screen.String())
}

func TestDataCannotSteerTheTerminal(t *testing.T) {
	var screen strings.Builder
	a := &App{Stderr: &Console{Out: &screen, width: func() int { return 80 }}}
	a.Logger(nil).Info("\x1b[2J", "item", "\x1b[2J")
	a.Explain(&v1alpha1.Failure{Message: "\x1b[2J"}, view.Advice{})
	assert.Equal(t, 3, strings.Count(screen.String(), "\uFFFD[2J"), screen.String())
}

func TestSeveralStatusLinesAreErasedTogether(t *testing.T) {
	var screen strings.Builder
	c := &Console{Out: &screen, width: func() int { return 80 }}
	c.SetStatus("a\nb")
	c.SetStatus("")
	assert.Equal(t, eraseLine+"a\nb"+eraseLine+lineUp+eraseLine, screen.String())
}
