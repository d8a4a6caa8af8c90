package team

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/schur/schur/internal/memory"
)

func TestAHelpersShortageReachesTheCaller(t *testing.T) {
	helped := make(chan struct{})
	assert.PanicsWithValue(t, memory.Shortage(1), func() {
		Team{Size: 2}.Each(2, func(thread, _ int) {
			if thread == 0 {
				<-helped
				return
			}
			close(helped)
			panic(memory.Shortage(1))
		})
	})
}
