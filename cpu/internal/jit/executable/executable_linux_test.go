package executable

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/require"
)

// permissions returns those of the mapping that holds an address, as the kernel lists them.
func permissions(t *testing.T, address uintptr) string {
	maps, err := os.ReadFile("/proc/self/maps")
	require.NoError(t, err)
	for line := range strings.Lines(string(maps)) {
		var start, end uintptr
		var rights string
		_, err := fmt.Sscanf(line, "%x-%x %s", &start, &end, &rights)
		require.NoError(t, err)
		if start <= address && address < end {
			return rights
		}
	}
	return "unmapped"
}

func TestCodeIsNotWritableAndGoesWithItsOwner(t *testing.T) {
	code, err := Load(make([]byte, 10_000))
	if err != nil {
		t.Skip(err)
	}
	address := uintptr(unsafe.Pointer(&code.memory[9_999]))
	runtime.GC()
	require.Equal(t, "r-xp", permissions(t, address))
	runtime.KeepAlive(code)

	for Mapped() > 0 {
		runtime.GC()
		time.Sleep(time.Millisecond)
	}
	require.NotEqual(t, "r-xp", permissions(t, address))
}
