package conformance

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/schur/schur/internal/catalog"
)

func TestEveryOperationOfTheCatalogueHasADefinition(t *testing.T) {
	defined, trial := map[string]bool{}, newTrial(t, Full(), 4)
	for _, op := range slices.Concat(linearAlgebra[float64](), fastPosteriors[float64](), slowPosteriors[float64](), adjoints[float64](), modelOperations[float64](), seriesOperations[float64](), samplers[float64](), scores[float64](), raggedRegressions[float64]()) {
		for range 30 { // some pick among several operations
			p := op.pose(trial)
			for _, name := range p.via.chain {
				defined[name] = p.define != nil || p.distribution != nil
			}
		}
	}
	for _, op := range catalog.All() {
		assert.True(t, defined[op.Name], "the suite poses no problem for %s", op.Name)
	}
}
