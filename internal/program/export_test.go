package program

// Record is Build without the passes: every step as it was written, run for each member.
var Record = record

// Philox is exported for its known answers.
func Philox(x [4]uint32, key uint64) [4]uint32 {
	x[0], x[1], x[2], x[3] = philox(x[0], x[1], x[2], x[3], key)
	return x
}

// Validate is the check that Build ends with.
func (p *Program) Validate() { p.validate().requireOutputs() }
