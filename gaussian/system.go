package gaussian

import (
	"github.com/schur/schur/internal/pieces/gaps"
	"github.com/schur/schur/internal/pieces/posterior"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// An operand is a part of a model within a program: one for all steps, or one for each.
type operand struct {
	all            program.Value
	given, perStep bool
	rows           int // of one matrix, or 0 for a vector
}

func readOperand(b *program.Builder, name string, rows int, read func(string) program.Value) operand {
	switch {
	case b.Has(name + eachStep):
		return operand{b.Matrix(name + eachStep), true, true, rows}
	case b.Has(name):
		return operand{read(name), true, false, rows}
	}
	return operand{}
}

func (o operand) at(t program.Span) program.Value {
	switch {
	case !o.perStep:
		return o.all
	case o.rows == 0 && o.all.Height() > 0:
		return o.all.Rows(t).T()
	}
	return o.all.Rows(t.Blocks(o.rows))
}

// dynamics are one move of a state: x′ = Fx + drift + N(0, Q).
type dynamics struct {
	f, drift program.Value // the drift may be the zero Value
	q        program.Symmetric
}

func (d dynamics) move(mean program.Value) program.Value {
	if d.drift.Builder() == nil {
		return d.f.Times(mean)
	}
	return d.drift.PlusProduct(d.f, mean)
}

// A system is a StateSpace, its prior and its series within a program.
type system struct {
	*program.Builder
	run.Choices
	kind gaps.Kind

	prior                            moments
	series                           program.Value
	f, q, drift, h, r, rDiag, offset operand
	diffuse                          program.Value // 1 for each diffuse state, or the zero Value
	jitter                           program.Value
	steps, n, k                      int
}

func readSystem(b *program.Builder, kind gaps.Kind, c run.Choices) *system {
	s := &system{Builder: b, Choices: c, kind: kind, prior: readMoments(b), series: b.Matrix("series")}
	s.steps, s.k = s.series.Dims()
	s.n = s.prior.mean.Height()
	lower := func(name string) program.Value { return b.Symmetric(name).Lower() }
	s.f, s.q, s.drift = readOperand(b, "F", s.n, b.Matrix), readOperand(b, "Q", s.n, lower), readOperand(b, "drift", 0, b.Matrix)
	s.h, s.r = readOperand(b, "H", s.k, b.Matrix), readOperand(b, "R", s.k, lower)
	s.rDiag, s.offset = readOperand(b, "RDiag", 0, b.Matrix), readOperand(b, "Offset", 0, b.Matrix)
	if b.Has("diffuse") {
		s.diffuse = b.Matrix("diffuse").Repeated(s.n, 1)
		s.prior.cov = gaps.Where(s.diffuse).Opposite().Block(s.prior.cov)
		s.prior.cov.Full().RequireFinite()
	}
	s.jitter = b.Const(0).PlusJitter(s.jitterScale())
	checkCovariances(c, s.prior.cov)
	if !s.q.perStep {
		s.checkProcessNoise(s.q.all.AsSymmetric())
	}
	if s.r.given && !s.r.perStep {
		sensors{}.withNoise(s.r.all.AsSymmetric()).plusJitter(s.jitter).checkNoise(c, kind.Ever(s.series))
	}
	return s
}

func (s *system) isDiffuse() bool { return s.diffuse.Builder() != nil }

// firstMove is the first step into which the state moves.
func (s *system) firstMove() int {
	if s.Choices.Has(resumes) {
		return 0
	}
	return 1
}

// moveInto returns the entry of F, Q and the drift that moves the state into step t.
func (s *system) moveInto(t program.Span) program.Span { return t.Shifted(-s.firstMove()) }

func (s *system) dynamicsInto(t program.Span) dynamics {
	entry := s.moveInto(t)
	return dynamics{s.f.at(entry), s.drift.at(entry), s.q.at(entry).AsSymmetric()}
}

func (s *system) sensorsAt(t program.Span) sensors {
	if s.rDiag.given {
		return sensors{h: s.h.at(t), variances: s.rDiag.at(t)}
	}
	return sensors{h: s.h.at(t)}.withNoise(s.r.at(t).AsSymmetric())
}

func (s *system) readingsAt(t program.Span) readings {
	y := s.series.Rows(t).T()
	if s.offset.given {
		y = y.Sub(s.offset.at(t))
	}
	return s.sensorsAt(t).plusJitter(s.jitter).read(y, s.kind.MaskAt(s.series, t))
}

// jitterScale returns the mean observed entry of the diagonal of HQHᵀ + R, or what stands in for a zero.
func (s *system) jitterScale() program.Value {
	first := program.At(0)
	switch changes := s.q.perStep || s.h.perStep || s.r.perStep || s.rDiag.perStep; {
	case !changes:
		return s.sensorsAt(first).jitterScale(s.kind.Ever(s.series), s.q.all.AsSymmetric(), s.prior.cov)
	case s.steps == 0 || !s.Builder.Jitter.On:
		return s.Const(1)
	}
	sum, count := s.Zeros(1, 1), s.Zeros(1, 1)
	s.Loop(s.steps-s.firstMove(), func(t program.Span) {
		t = t.Shifted(s.firstMove())
		mask := s.kind.MaskAt(s.series, t)
		sum.AddProduct(mask.Count(), s.sensorsAt(t).jitterScale(mask, s.dynamicsInto(t).q, s.prior.cov))
		count.Set(count.Add(mask.Count()))
	})
	return count.Select(sum.Div(count), s.sensorsAt(first).jitterScale(s.kind.MaskAt(s.series, first), s.prior.cov))
}

func (s *system) checkProcessNoise(q program.Symmetric) {
	checkCovariances(s.Choices, q)
	posterior.RequireVariances(q.Diagonal())
}

// checkDynamics looks at what is particular to one move. A careful method also tells NaN from other faults.
func (s *system) checkDynamics(d dynamics, careful bool) {
	if careful && s.f.perStep {
		d.f.RequireFinite()
	}
	if careful && s.q.perStep {
		d.q.Full().RequireFinite()
	}
	if s.q.perStep {
		s.checkProcessNoise(d.q)
	}
}

// checkReadings is checkDynamics for the readings of one step.
func (s *system) checkReadings(r readings, careful bool) {
	if careful && (s.h.perStep || s.r.perStep || s.rDiag.perStep) {
		r.h.RequireFinite()
		r.variances.RequireFinite()
		if r.correlated {
			r.r.Full().RequireFinite()
		}
	}
	if s.r.perStep {
		r.checkNoise(s.Choices, r.mask)
	}
}
