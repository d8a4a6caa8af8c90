package program

// Rigour says how far a program goes to rule out the two rare failures of a factorization:
// a singular matrix whose pivots look sound, and pivots that grow. A member that shows signs of
// either fails with a request for more, and the same program is then built again for it.
type Rigour uint8

// Each includes the ones before it.
const (
	PivotTests Rigour = iota // only pivots are judged, which costs next to nothing
	RankTests                // so is the size of the inverse
	Orthogonal               // Householder QR takes the place of LU
)

// Request returns the status that asks for r. Users never see it.
func (r Rigour) Request() Status { return Inaccurate + Status(r) }

// RequireFullRank fails the member with status if a matrix of order n is singular to working
// accuracy: if its loss exceeds 1/PivotFloor. The pivots' loss is a lower bound that comes free.
// The whole loss takes an inverse, and is found only for a member whose pivots are suspect.
func (b *Builder) RequireFullRank(n int, status Status, pivotLoss Value, wholeLoss func() Value) {
	limit := 1 / b.PivotFloor(n)
	pivotLoss.RequireAtMost(limit, status)
	b.Suspect(pivotLoss)
	if b.Rigour >= RankTests {
		wholeLoss().RequireAtMost(limit, status)
	}
}

// Suspect requests rank tests for a member whose pivots have a large loss.
func (b *Builder) Suspect(pivotLoss Value) {
	if b.Rigour < RankTests {
		pivotLoss.RequireAtMost(b.SuspectLoss(), RankTests.Request())
	}
}

// Unchecked records what write does without its checks, for a result that must not change any status.
func (b *Builder) Unchecked(write func()) {
	before := b.unchecked
	b.unchecked = true
	write()
	b.unchecked = before
}

// A Factorization is a square matrix M in a form that is cheap to use.
type Factorization interface {
	Solve(y Value) Value // M⁻¹y
	LogDet() Value       // log|det M|
	Sign() Value         // of det M
}
