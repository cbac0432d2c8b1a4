// Command custom-runner is the tranche command with one Go processor added.
package main

import (
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/cli"
	"github.com/tranche-dev/tranche/runner/manifest"
	"github.com/tranche-dev/tranche/runner/record"
)

type (
	config struct{ Rate record.Dec }
	sale   struct{ Net record.Dec }
	taxed  struct{ Tax record.Dec }
)

func newTax(_ manifest.Setup, c config) (runner.Processor[sale, taxed], error) {
	return runner.Map(func(s sale) (taxed, error) {
		tax, err := s.Net.Mul(c.Rate)
		return taxed{Tax: tax}, runner.BadItem(err)
	}), nil
}

func main() { cli.Main(manifest.Processor("tax", newTax)) }
