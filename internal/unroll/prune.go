package unroll

import "slices"

// prune returns the instructions that an output or a check depends on, in the given order.
func prune(c *Code, order []Value) *Code {
	live := findLive(c, order)
	pruned := &Code{Program: c.Program, Windows: c.Windows, Instructions: make([]Instruction, 0, len(order))}
	renamed := make([]Value, len(c.Instructions))
	for _, v := range order {
		in, n := c.Instructions[v], len(pruned.Instructions)
		switch {
		case !live[v]:
		case in.Op == End && pruned.Instructions[n-1].Op == Loop:
			pruned.Instructions = pruned.Instructions[:n-1]
		default:
			for i, arg := range in.Args[:in.Op.Arity()] {
				in.Args[i] = renamed[arg]
			}
			renamed[v], pruned.Instructions = Value(n), append(pruned.Instructions, in)
		}
	}
	return pruned
}

// findLive goes backwards through the code until it learns no more: a store to a temporary
// is needed if some needed load may read it, and in a loop that load can come first.
func findLive(c *Code, order []Value) []bool {
	live, read := make([]bool, len(c.Instructions)), reads{code: c, places: map[Entry]bool{}}
	read.somewhere, read.anywhere = make([]bool, len(c.Program.Buffers)), make([]bool, len(c.Program.Buffers))
	for again := true; again; {
		again = false
		for _, v := range slices.Backward(order) {
			in := &c.Instructions[v]
			live[v] = live[v] || in.Op > Store || in.Op == Store && read.includes(in.Place)
			if !live[v] {
				continue
			}
			for _, arg := range in.Args[:in.Op.Arity()] {
				live[arg] = true
			}
			if in.Op == Load && read.add(in.Place) {
				again = true
			}
		}
	}
	return live
}

// reads is the places that are read: by loads from temporaries, and by the caller from outputs.
type reads struct {
	code                *Code
	places              map[Entry]bool
	somewhere, anywhere []bool // by buffer: there is a load, and there is one that moves
}

// add reports whether the load is news.
func (r *reads) add(p Place) (news bool) {
	w := r.code.Windows[p.Window]
	if !isPrivate(r.code.Program.Buffers[w.Buffer]) || r.anywhere[w.Buffer] {
		return false
	}
	entry := Entry{w.Buffer, int(p.Row), int(p.Col)}
	news = w.Moving() || !r.places[entry]
	r.places[entry], r.somewhere[w.Buffer], r.anywhere[w.Buffer] = true, true, w.Moving()
	return news
}

func (r *reads) includes(p Place) bool {
	w := r.code.Windows[p.Window]
	return !isPrivate(r.code.Program.Buffers[w.Buffer]) || r.anywhere[w.Buffer] ||
		r.somewhere[w.Buffer] && (w.Moving() || r.places[Entry{w.Buffer, int(p.Row), int(p.Col)}])
}
