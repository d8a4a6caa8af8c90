package main

import (
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"
)

// The series have gaps and uneven lengths, a level of variance 1 and a noise of variance 4.
func TestFindsTheVariances(t *testing.T) {
	const count = 64
	var in, out strings.Builder
	r := rand.New(rand.NewPCG(1, 1))
	for range count {
		level := 1000.0
		for month := range 100 + r.IntN(40) {
			if level += 0.3 + r.NormFloat64(); r.IntN(30) > 0 {
				fmt.Fprint(&in, level+float64(month%12)+2*r.NormFloat64())
			}
			in.WriteString(",")
		}
		in.WriteString("\n")
	}
	require.NoError(t, run(strings.NewReader(in.String()), &out))
	rows, err := csv.NewReader(strings.NewReader(out.String())).ReadAll()
	require.NoError(t, err)
	require.Len(t, rows, 1+count)
	for column, want := range []float64{1, 0, 0, 4} {
		variances := make([]float64, count)
		for i, row := range rows[1:] {
			variances[i], err = strconv.ParseFloat(row[column], 64)
			require.NoError(t, err)
		}
		assert.InDelta(t, want, stat.Mean(variances, nil), 0.05+0.15*want, rows[0][column])
	}
}
