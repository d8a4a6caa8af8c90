package team

// WorkPerLook is the work between looks at the signal, counted in numbers that plain Go could
// visit meanwhile: a few milliseconds at the most.
const WorkPerLook = 1 << 15

// A Watch lets one thread ask in its inner loops whether to give up, at the cost of a subtraction.
// The zero value never says so.
type Watch struct {
	done  <-chan struct{}
	spent int
}

// Watch returns a watch on the team's signal.
func (t Team) Watch() Watch { return Watch{done: t.Done} }

// Done returns the signal.
func (w *Watch) Done() <-chan struct{} { return w.done }

// Stop counts work that is about to be done, and reports whether to abandon it.
// Once it has said so, it always does.
func (w *Watch) Stop(work int) bool {
	w.spent += work
	return w.spent >= WorkPerLook && w.look()
}

func (w *Watch) look() bool {
	if (Team{Done: w.done}).Cancelled() {
		w.spent = WorkPerLook
		return true
	}
	w.spent = 0
	return false
}
