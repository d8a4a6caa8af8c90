package gp_test

import (
	"encoding/json"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/schur/schur/gp"
)

func TestAFitSurvivesJSON(t *testing.T) {
	ctx, e := t.Context(), open(t)
	for seed := range uint64(6) {
		p := newProblem(seed, 9).perhapsSparse()
		var fit, back gp.Fitted[float64]
		var want, got prediction
		require.NoError(t, gp.Fit(ctx, e, &fit, p.prior, p.data, gp.WithLeaveOneOut()))
		text, err := json.Marshal(fit)
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(text, &back))
		for f, out := range map[*gp.Fitted[float64]]*prediction{&fit: &want, &back: &got} {
			require.NoError(t, gp.Add(ctx, e, f, *f, newProblem(seed+10, 2).data))
			require.NoError(t, gp.Predict(ctx, e, out, f.Clone(), p.test))
		}
		assert.Equal(t, want, got)
	}
	assert.ErrorContains(t, json.Unmarshal([]byte(`{"Format":3}`), new(gp.Fitted[float64])), "format 3")
}

// This is a Matérn ½ process with lengthscale 2 and variance 4, which read 8 at 0 with noise 12, as format 1 holds it.
const fittedFormat1 = `{"Format":1,"LogEvidence":{"count":1,"rows":1,"cols":1,"shared":true,"data":[-4.305232894324563]},
"Observed":{"count":1,"rows":1,"cols":1,"shared":true,"data":[1]},"LOOMean":null,"LOOVariance":null,"Jitter":null,
"Status":"AA==","Redone":0,"Kernel":1,"Approximation":0,"Lengthscale":{"count":1,"rows":1,"cols":1,"shared":true,"data":[2]},
"Variance":{"count":1,"rows":1,"cols":1,"shared":true,"data":[4]},"Mean":null,
"Points":{"count":1,"rows":1,"cols":1,"shared":true,"data":[0]},
"Seen":{"count":1,"rows":1,"cols":1,"shared":true,"data":[1]},
"L":{"count":1,"rows":1,"cols":1,"shared":true,"data":[2]},
"Weights":{"count":1,"rows":1,"cols":1,"shared":true,"data":[2]},"C":null,"D":null}`

func TestAStoredFitStillPredicts(t *testing.T) {
	var fit gp.Fitted[float64]
	var out prediction
	require.NoError(t, json.Unmarshal([]byte(fittedFormat1), &fit))
	require.NoError(t, gp.Predict(t.Context(), open(t), &out, fit, vector(0, 2)))
	requireNear(t, vector(2, 2/math.E), out.Mean, 1e-14)
	requireNear(t, vector(3, 4-1/(math.E*math.E)), out.Variance, 1e-14)
}
