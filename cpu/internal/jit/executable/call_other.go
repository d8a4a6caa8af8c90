//go:build (!amd64 && !arm64) || purego

package executable

func call(*byte, *Arguments) { panic("executable: this build calls no machine code") }

func flushInstructions([]byte) {}
