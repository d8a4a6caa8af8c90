package bridge

import (
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/gp"
	"github.com/schur/schur/internal/memory"
	"github.com/schur/schur/store"
)

// A state points to what one call keeps for later ones.
type state struct{ io.Closer }

// keep returns the handle of a state that does not depend on the caller's memory.
func keep[T engine.Float](value any) Handle {
	if factor, refersToOperands := value.(*engine.WoodburyFactor[T]); refersToOperands {
		value = new(factor.Clone())
		_ = factor.Close() // which releases only the engine's own blocks, and cannot fail
	}
	return hold(state{value.(io.Closer)})
}

// emptyStates has a value for each name that the catalogue gives to what is kept.
func emptyStates[T engine.Float]() map[string]io.Closer {
	return map[string]io.Closer{"factor": new(engine.WoodburyFactor[T]), "process": new(gp.Fitted[T])}
}

// Save returns a state as a file of package store.
func Save(h Handle) ([]byte, error) {
	s, err := find[state](h, "state")
	if err != nil {
		return nil, err
	}
	var file bytes.Buffer
	if err := store.Write(context.Background(), roomy{&file}, s.Closer); err != nil {
		return nil, err
	}
	return file.Bytes(), nil
}

// A roomy buffer refuses to grow beyond what fits, where a plain one would end the process.
type roomy struct{ buffer *bytes.Buffer }

func (r roomy) Write(p []byte) (int, error) {
	if need := 2*r.buffer.Cap() + len(p); len(p) > r.buffer.Available() && !memory.Fits(need) {
		return 0, memory.Shortage(need)
	}
	return r.buffer.Write(p)
}

// Load reads what Save wrote of a result with that name and type, into the host's memory.
func Load(name, precision string, file Buffer) (Handle, error) {
	empty := map[elementType]map[string]io.Closer{float64Type: emptyStates[float64](), float32Type: emptyStates[float32]()}[elementType(precision)][name]
	if empty == nil {
		return 0, refuse("there is no state %q in %q", name, precision)
	}
	if err := file.check("the file", int(file.Bytes), 1); err != nil {
		return 0, err
	}
	err := store.Read(context.Background(), bytes.NewReader(elements[byte](file)), int64(file.Bytes), empty)
	if errors.Is(err, store.ErrDamaged) || errors.Is(err, store.ErrNewer) {
		return 0, refuse("the %s cannot be read: %v", name, err)
	} else if err != nil {
		return 0, err
	}
	return hold(state{empty}), nil
}
