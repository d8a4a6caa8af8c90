//go:build !purego

package executable

//go:noescape
func call(routine *byte, args *Arguments)

// flushInstructions has nothing to do: x86 keeps its instruction cache up to date.
func flushInstructions([]byte) {}
