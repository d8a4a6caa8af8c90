//go:build !purego

package executable

//go:noescape
func call(routine *byte, args *Arguments)

// flushInstructions makes every core fetch the code that has just been written as data.
//
//go:noescape
func flushInstructions(code []byte)
