package jit

import "slices"

// prune drops the instructions whose results nothing reads, such as the shuffles for an unread triangle.
func (l *listing) prune() {
	live := make([]bool, len(l.instructions))
	for v, in := range slices.Backward(l.instructions) {
		if live[v] = live[v] || !in.op.HasResult(); live[v] {
			for _, arg := range in.arguments() {
				live[arg] = true
			}
		}
	}
	l.rewrite(len(l.instructions), func(v value, in instruction) value {
		if !live[v] {
			return 0
		}
		return l.emit(in)
	})
}

// rewrite replaces each instruction by what the function emits. That gets it with its
// arguments renamed, and returns its new name.
func (l *listing) rewrite(room int, replace func(value, instruction) value) {
	former, renamed := l.instructions, make([]value, len(l.instructions))
	l.instructions, l.loaded = make([]instruction, 0, room), nil
	for v, in := range former {
		for i, arg := range in.arguments() {
			in.args[i] = renamed[arg]
		}
		renamed[v] = replace(value(v), in)
	}
}
