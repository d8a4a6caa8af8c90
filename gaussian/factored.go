package gaussian

import (
	"github.com/schur/schur/internal/pieces/posterior"
	"github.com/schur/schur/internal/program"
)

// A factoredEstimator holds the state as x = mean + Cz, with independent coordinates z ~ N(0, D).
// It is the careful one. With a diffuse part there are n more coordinates, ahead of the others: each is
// an entry of δ, or once that is determined, the noise of the reading that determined it.
//
// For a smoother, it carries below the state's rows those of the previous step's coordinates, as if they
// were further states. That gives the link between the two steps, and inverts nothing:
//
//	previous z = shift + W·z + residual, where the residual is independent of all that follows.
type factoredEstimator struct {
	posterior.Factored
	state, link program.Span      // their rows
	residual    posterior.Pivoted // its covariance
	prior       posterior.Pivoted
	noise       *posterior.Pivoted // Q, if that never changes
	diffuse     *posterior.Diffuse // or nil
}

// startFactoredForm takes the flags of the diffuse states, or the zero Value.
func startFactoredForm(prior moments, diffuse program.Value, linked bool) factoredEstimator {
	b, n := prior.mean.Builder(), prior.mean.Height()
	coordinates, rows := n, n
	if diffuse.Builder() != nil {
		coordinates += n
	}
	if linked {
		rows += coordinates
	}
	x := factoredEstimator{
		Factored: posterior.Factored{Mean: b.Zeros(rows, 1), C: b.Zeros(rows, coordinates), D: b.Zeros(coordinates, 1)},
		state:    program.Range(0, n), link: program.Range(n, rows), prior: posterior.Semidefinite(prior.cov),
		residual: posterior.Pivoted{C: b.Zeros(rows-n, coordinates+n), D: b.Zeros(coordinates+n, 1)},
	}
	x.Mean.Rows(x.state).Set(prior.mean)
	x.C.Block(x.state, x.finite()).Set(x.prior.C)
	x.D.Rows(x.finite()).Set(x.prior.D)
	if diffuse.Builder() != nil {
		part := posterior.NewDiffuse(diffuse, rows)
		x.diffuse = &part
	}
	x.startLink()
	return x
}

// finite returns the coordinates that never belong to the diffuse part.
func (x factoredEstimator) finite() program.Span {
	return program.Range(x.D.Height()-x.state.Len(), x.D.Height())
}

// startLink makes the link's rows hold the present coordinates.
func (x factoredEstimator) startLink() {
	if x.link.Len() == 0 {
		return
	}
	b := x.D.Builder()
	x.Mean.Rows(x.link).Set(b.Const(0))
	x.C.Rows(x.link).Set(b.Identity(x.link.Len()))
	if x.diffuse != nil {
		x.C.Rows(x.link).Cols(x.state).Diagonal().Set(b.Const(1).Sub(x.diffuse.Undetermined))
		x.diffuse.A.Rows(x.link).Set(b.Const(0))
		x.diffuse.A.Rows(x.link).Diagonal().Set(x.diffuse.Undetermined)
	}
}

func (x factoredEstimator) predict(d dynamics) {
	if x.noise == nil {
		noise := posterior.Semidefinite(d.q)
		x.noise = &noise
	}
	x.startLink()
	x.Mean.Rows(x.state).Set(d.move(x.Mean.Rows(x.state)))
	residual := x.Propagate(d.f, *x.noise)
	x.residual.C.Set(residual.C)
	x.residual.D.Set(residual.D)
	if x.diffuse != nil {
		a := x.diffuse.A.Rows(x.state)
		a.Set(posterior.ExactProduct(d.f, a))
	}
}

func (x factoredEstimator) update(r readings) correction {
	if x.diffuse == nil {
		return r.inTurn(x.Mean.Height(), x.Take)
	}
	return r.inTurn(x.Mean.Height(), func(one posterior.Readings) posterior.Innovation { return x.TakeBeside(*x.diffuse, one) })
}

func (x factoredEstimator) current() estimate {
	c := x.C.Rows(x.state)
	now := estimate{moments: moments{x.Mean.Rows(x.state), program.SymmetricProduct(c, c.T(), x.D)}}
	if x.diffuse != nil {
		now.a = x.diffuse.A.Rows(x.state)
	}
	return now
}

func (x factoredEstimator) keep(p tape, t program.Span) {
	loadings := x.C.Clone()
	if x.diffuse != nil {
		loadings.Cols(x.state).Set(x.C.Cols(x.state).Add(x.diffuse.A))
	}
	p.put("mean", t, x.Mean.Rows(x.state))
	p.put("loadings", t, loadings.Rows(x.state))
	p.put("shift", t, x.Mean.Rows(x.link))
	p.put("link", t, loadings.Rows(x.link))
	p.put("residual", t, x.residual.C)
	p.put("residual variances", t, x.residual.D)
}

func (x factoredEstimator) variables() ([]program.Value, []program.Symmetric) {
	return append(x.diffuse.Variables(), x.Mean, x.C, x.D), nil
}
