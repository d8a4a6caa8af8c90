package run

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/schur/schur/internal/program"
)

// lists is the memory that a redo needs for each member, kept so that the next allocates none.
type lists struct {
	members  []int
	statuses []program.Status
}

func (a *attempt[T]) solve(ctx context.Context) error {
	if failed, err := a.run(ctx, a.fast, nil); err != nil || !failed {
		return err
	}
	room, _ := a.runner.lists.Get().(*lists)
	if room == nil {
		room = &lists{}
	}
	defer a.runner.lists.Put(room)
	if err := a.redo(ctx, room); err != nil {
		return err
	}
	failed := room.failed(a.job.Status)
	if len(failed) == 0 {
		return nil
	}
	status := a.job.Status
	for _, member := range failed {
		status[member] = cmp.Or(a.call.inherited(member), status[member])
	}
	a.job.Status = room.copied(status)
	if _, err := a.run(ctx, a.stage(eraseStage, a.call.erase(a.fast.program)), failed); err != nil {
		return err
	}
	return Failed(status)
}

func (l *lists) failed(statuses []program.Status) []int {
	l.members = l.members[:0]
	for member, status := range statuses {
		if status != program.Solved {
			l.members = append(l.members, member)
		}
	}
	return l.members
}

func (l *lists) copied(statuses []program.Status) []program.Status {
	l.statuses = append(l.statuses[:0], statuses...)
	return l.statuses
}

// redo takes the flagged members whose input is sound through the careful stages.
func (a *attempt[T]) redo(ctx context.Context, room *lists) error {
	status, flagged := a.job.Status, room.failed(a.job.Status)
	verdicts := room.copied(status)
	if _, err := a.run(ctx, a.stage(screenStage, a.call.screen), flagged); err != nil {
		return err
	}
	flagged = slices.DeleteFunc(flagged, func(member int) bool { return status[member] != program.Solved })
	for _, member := range flagged {
		status[member] = verdicts[member]
	}

	stages := a.call.Routes[a.key.route].Stages
	for i := 1; i < len(stages) && len(flagged) > 0; i++ {
		_, err := a.run(ctx, a.stage(i, stages[i]), flagged)
		if errors.Is(err, ErrTooLarge) {
			for _, member := range flagged {
				status[member] = program.Inaccurate
			}
			return nil
		}
		if err != nil {
			return err
		}
		flagged = slices.DeleteFunc(flagged, func(member int) bool { return status[member] == program.Solved })
	}
	return nil
}
