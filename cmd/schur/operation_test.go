package main

import (
	"context"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/schur/schur/engine"
)

// withProbe adds an operation that uses what the linear algebra does not: scalars, gaps, wide
// operands, an axis from a flag, and results that are integers or have three axes.
func withProbe(t *testing.T) {
	before := operations
	t.Cleanup(func() { operations = before })
	operations = append(slices.Clip(operations), &operation{
		name:     "probe",
		operands: []operand{{name: "y", axes: "n", traits: gaps | wide}, {name: "origin", traits: wide}},
		flags:    []flag{func(cmd *cobra.Command) { cmd.Flags().Int("copies", 1, "") }},
		results:  []result{{name: "shifted", axes: "K,K,n"}, {name: "observed", integer: true}},
		float64:  probe[float64],
		float32:  probe[float32],
		whole:    true,
		measure: func(p *problem) error {
			copies, err := p.flags.GetInt("copies")
			p.lengths = append(p.lengths, length{"K", "--copies", copies})
			return err
		},
	})
}

func probe[T engine.Float](c *call[T]) computation {
	var shifted, observed engine.Batch[T]
	c.out = map[string]*engine.Batch[T]{"shifted": &shifted, "observed": &observed}
	c.status = new(make([]engine.Status, c.count))
	c.prepare = func() error {
		var values, counts []T
		for member := range c.count {
			var row []T
			counts = append(counts, 0)
			for _, y := range c.wide["y"].At(member) {
				if row = append(row, T(y-c.wide["origin"].At(member)[0])); !math.IsNaN(y) {
					counts[member]++
				}
			}
			values = append(values, slices.Repeat(row, c.shape("K,K").Size())...)
		}
		shifted, observed = engine.Vectors(values, c.count, len(values)/c.count), engine.Scalars(counts)
		return nil
	}
	return func(context.Context) error { return nil }
}

func TestADescriptionIsEnoughForANewOperation(t *testing.T) {
	withProbe(t)
	streamInChunksOf(t, 1)
	y := filepath.Join(t.TempDir(), "y.csv")
	require.NoError(t, os.WriteFile(y, []byte("1700000001\n\n1700000003\n"), 0o600))
	args := []string{"probe", "y=" + y, "--precision", "float32", "--json"}

	assert.Contains(t, invoke(t, append(args, "origin=0")...).stderr, "line 2 is empty")
	args = append(args, "--empty-rows", "missing")
	assert.JSONEq(t,
		`{"shifted": [[[[1, null, 3]]], [[[0, null, 2]]]], "observed": [2, 2], "status": [0, 0]}`,
		invoke(t, append(args, "origin=[1700000000, 1700000001]")...).stdout)
	assert.JSONEq(t,
		`{"shifted": [[[1, null, 3], [1, null, 3]], [[1, null, 3], [1, null, 3]]], "observed": 2, "status": 0}`,
		invoke(t, append(args, "origin=1700000000", "--copies", "2")...).stdout)
}
