package controller_test

import (
	"testing"

	"github.com/tranche-dev/tranche/internal/testenv/operator"
)

func TestMain(m *testing.M) { operator.Run(m, "../..") }

const oneStep = operator.OneStep

type space struct{ operator.Space }

func newSpace(t *testing.T) space { return space{operator.NewSpace(t)} }
