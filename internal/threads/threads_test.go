package threads

import (
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAHelpersFaultReachesTheCallerOnceAllHaveEnded(t *testing.T) {
	var ended atomic.Int32
	defer func() {
		err, _ := recover().(error)
		assert.ErrorContains(t, err, "index out of range")
		assert.ErrorContains(t, err, "threads_test.go")
		assert.EqualValues(t, 2, ended.Load())
	}()
	Run(3, func(thread int) { ended.Add([]int32{1, 1}[thread]) })
}
