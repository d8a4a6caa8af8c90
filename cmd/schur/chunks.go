package main

import (
	"math"

	"github.com/schur/schur/internal/arrayfile"
	"github.com/schur/schur/internal/memory"
)

// A batch whose operands and results pass streamAbove bytes goes through in chunks of about chunkBytes.
var streamAbove, chunkBytes float64 = 256 << 20, 32 << 20

// readAheadBytes is the largest chunk of an operand of which several are held.
const readAheadBytes = 64 << 20

// chunkSize returns how many members to hold at once, or refuses a problem that cannot be held.
// Sizes are floats because the products of lengths from a file may overflow an int.
func (p *problem) chunkSize(valueBytes int) (int, error) {
	var fixed, perMember float64
	bytes := func(shape arrayfile.Shape) float64 { return float64(shape.Size()) * float64(valueBytes) }
	for _, in := range p.inputs {
		if in.streams() {
			perMember += bytes(in.member)
		} else {
			fixed += bytes(in.array.Shape)
		}
	}
	for _, r := range p.results() {
		perMember += bytes(p.shape(r.axes))
	}
	perMember += 4 // status

	count := float64(p.count)
	size, held := count, "the whole batch"
	if p.repeat == 0 && !p.op.whole && count*perMember > streamAbove {
		// Each chunk repeats the work on shared operands, so it is no smaller than they are.
		chunks := math.Ceil(count / max(1, math.Floor(max(chunkBytes, min(fixed, streamAbove))/perMember)))
		size, held = math.Ceil(count/chunks), "one member with the operands that are read whole"
	}
	if !p.batched() {
		held = "the problem"
	} else if p.repeat > 0 {
		held += ", which --repeat holds at once,"
	}
	if need, limit := fixed+size*perMember, float64(memory.Limit()); need > limit {
		return 0, refuse("%s is too large for memory: it needs %.3g GB, and there are %.3g GB", held, need/1e9, limit/1e9)
	}
	return int(size), nil
}

// streams reports whether the input can be read a chunk of members at a time.
func (in input) streams() bool { return in.batched && in.array.Streams() }

// collect takes a chunk's results, spooling them unless the chunk is the whole batch.
func (o *outcome) collect(parts []*arrayfile.Array, whole bool) error {
	if whole {
		o.results = parts
		return nil
	}
	for i, part := range parts {
		if i == len(o.spools) {
			spool, err := arrayfile.NewSpool(o.scratch)
			if err != nil {
				return err
			}
			o.spools, o.results = append(o.spools, spool), append(o.results, spool.Array())
		}
		if err := o.spools[i].Append(part); err != nil {
			return err
		}
	}
	return nil
}
