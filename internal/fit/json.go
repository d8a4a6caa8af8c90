package fit

import (
	"encoding/json"
	"io"
)

// A record is a group in JSON. One that failed has only its name, count and error.
type record struct {
	Group    string `json:"group"`
	Observed int    `json:"observed"`
	Copies   int    `json:"copies,omitempty"`
	*learnt
	Error string `json:"error,omitempty"`
}

type learnt struct {
	Lengthscale []float64 `json:"lengthscale"`
	Variance    float64   `json:"variance"`
	Noise       float64   `json:"noise"`
	PriorMean   float64   `json:"prior_mean"`
	LogEvidence float64   `json:"log_evidence"`
	LOOError    float64   `json:"loo_rmse"`

	Terms  []term        `json:"terms,omitempty"`
	Origin []float64     `json:"trend_origin,omitempty"`
	Trend  []coefficient `json:"trend,omitempty"`
}

type term struct {
	Kernel       string      `json:"kernel"`
	Variance     float64     `json:"variance"`
	Lengthscales [][]float64 `json:"lengthscales"`
}

type coefficient struct {
	Of        []string `json:"of"`
	Value     float64  `json:"value"`
	Deviation float64  `json:"sd"`
}

// WriteJSON writes what was learnt of each group, as one object.
func (r *Report) WriteJSON(w io.Writer) error {
	records := make([]record, len(r.Models))
	for i, m := range r.Models {
		records[i] = record{Group: r.Titles[i], Observed: len(r.Series[i].Y) - m.Copies, Copies: m.Copies}
		if m.Err != nil {
			records[i].Error = m.Err.Error()
		} else {
			records[i].learnt = r.learnt(&m)
		}
	}
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(struct {
		Kernel     string   `json:"kernel"`
		Log        bool     `json:"log,omitempty"`
		Neighbours int      `json:"neighbours,omitempty"`
		X          []string `json:"x"`
		Groups     []record `json:"groups"`
	}{r.Fitter.Kernel.String(), r.Fitter.Log, r.Fitter.Neighbours, r.X, records})
}

func (r *Report) learnt(m *Model) *learnt {
	l := &learnt{Lengthscale: m.Lengthscale, Variance: m.Variance, Noise: m.Noise, PriorMean: m.PriorMean, LogEvidence: m.LogEvidence, LOOError: m.LOOError, Origin: m.Origin}
	if !r.Fitter.Kernel.IsSingle() {
		for _, t := range m.Terms {
			l.Terms = append(l.Terms, term{t.String(), t.Variance, t.Lengthscales})
		}
	}
	for _, c := range m.Trend {
		of := []string{}
		for _, k := range c.Dimensions {
			of = append(of, r.X[k])
		}
		l.Trend = append(l.Trend, coefficient{of, c.Value, c.Deviation})
	}
	return l
}
