package main

import (
	"math"
	"runtime/debug"
	"slices"

	"github.com/schur/schur/cmd/schur/internal/arrayfile"
	"github.com/schur/schur/internal/catalog"
	"github.com/schur/schur/internal/memory"
	"github.com/schur/schur/internal/npy"
)

// A batch whose operands and results pass streamAbove bytes goes through in chunks of about chunkBytes.
// Both are less where memory is short.
var streamAbove, chunkBytes float64 = 256 << 20, 32 << 20

// readAheadBytes is the largest chunk of an operand of which several are held.
const readAheadBytes = 64 << 20

// Left alone, the collector lets garbage grow as large as what is in use, which a limit may not allow.
func init() { debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), int64(memory.Limit()))) }

// chunkSize returns how many members to hold at once, or refuses a problem that cannot be held.
// Sizes are floats because the products of lengths from a file may overflow an int.
func (p *problem) chunkSize(valueBytes int) (int, error) {
	fixed, perMember := p.bytes(float64(valueBytes))
	count, limit := float64(p.Count), float64(memory.Limit())
	above, chunk := min(streamAbove, limit/4), min(chunkBytes, limit/16)
	size, held := count, "the whole batch"
	if p.repeat == 0 && !p.Whole && count*perMember > above {
		// Each chunk repeats the work on shared operands, so it is no smaller than they are.
		chunks := math.Ceil(count / max(1, math.Floor(max(chunk, min(fixed, above, limit/8))/perMember)))
		size, held = math.Ceil(count/chunks), "one member with the operands that are read whole"
	}
	if !p.Batched() {
		held = "the problem"
	} else if p.repeat > 0 {
		held += ", which --repeat holds at once,"
	}
	need := fixed + size*perMember
	if size < count {
		need += p.bytesReadAhead(size, float64(valueBytes))
	}
	if need > limit {
		return 0, refuse("%s is too large for memory: it needs %.3g GB, and there are %.3g GB", held, need/1e9, limit/1e9)
	}
	return int(size), nil
}

// bytes returns the memory of the operands that are read whole, and what each member that is held adds.
// The engine checks its own workspace.
func (p *problem) bytes(valueBytes float64) (fixed, perMember float64) {
	// Wide operands are narrowed about an origin, which may be each member's own.
	ownOrigins := slices.ContainsFunc(p.inputs, func(in input) bool { return in.Is(catalog.Centred) && in.Batched })
	for _, in := range p.inputs {
		entries := float64(in.Member.Size())
		if in.streams() {
			perMember += entries * in.valueBytes(valueBytes)
		} else {
			fixed += float64(in.array.Shape.Size()) * in.valueBytes(valueBytes)
		}
		switch {
		case in.valueBytes(valueBytes) == valueBytes: // there is no narrowed copy
		case ownOrigins && in.Is(catalog.Centred), in.Batched:
			perMember += entries * valueBytes
		default:
			fixed += entries * valueBytes
		}
	}
	for _, r := range p.Results() {
		perMember += float64(p.Lengths.Shape(r.Axes).Size()) * valueBytes
	}
	return fixed, perMember + 4 // status
}

// bytesReadAhead returns the memory of the chunks that wait while one of so many members is solved.
func (p *problem) bytesReadAhead(members, valueBytes float64) (total float64) {
	for _, in := range p.inputs {
		if bytes := members * float64(in.Member.Size()) * in.valueBytes(valueBytes); in.streams() && bytes <= readAheadBytes {
			total += (stages - 1) * bytes
		}
	}
	return total
}

// valueBytes returns the size in which the input's values are read, given that of the precision.
func (in input) valueBytes(precision float64) float64 {
	if in.Is(catalog.Wide) {
		return 8
	}
	return precision
}

// streams reports whether the input can be read a chunk of members at a time.
func (in input) streams() bool { return in.Batched && in.array.Streams() }

// collect takes a chunk's results, spooling them unless the chunk is the whole batch.
func (o *outcome) collect(parts []*npy.Array, whole bool) error {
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
