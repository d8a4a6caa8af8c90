package abi

import "iter"

// Pieces yields the start and length of the fewest pieces of 0, …, n − 1 that are no longer
// than most. They are of nearly equal length, since a thin block wastes registers.
func Pieces(n, most int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for start, left := 0, (n+most-1)/most; left > 0; left-- {
			length := (n - start + left - 1) / left
			if !yield(start, length) {
				return
			}
			start += length
		}
	}
}
