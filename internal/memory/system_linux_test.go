package memory

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// asksForHugePages reports whether the kernel has the advice on record for an address.
func asksForHugePages(t *testing.T, address uintptr) bool {
	mappings, err := os.ReadFile("/proc/self/smaps")
	require.NoError(t, err)
	var inside bool
	for line := range strings.Lines(string(mappings)) {
		var start, end uintptr
		if _, err := fmt.Sscanf(line, "%x-%x", &start, &end); err == nil {
			inside = start <= address && address < end
		}
		if inside && strings.HasPrefix(line, "VmFlags:") {
			return slices.Contains(strings.Fields(line), "hg")
		}
	}
	require.FailNow(t, "the address is not mapped")
	return false
}

func TestHugePagesAreAskedForUnlessDeclined(t *testing.T) {
	if _, err := os.Stat("/sys/kernel/mm/transparent_hugepage"); err != nil {
		t.Skip("the kernel has no transparent huge pages")
	}
	for setting, want := range map[string]bool{"": true, "1": true, "0": false} {
		t.Setenv("SCHUR_HUGE_PAGES", setting)
		// Go's heap would keep the advice from an earlier array.
		block, err := unix.Mmap(-1, 0, hugePage, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
		require.NoError(t, err)
		adviseHugePages(block)
		assert.Equal(t, want, asksForHugePages(t, uintptr(unsafe.Pointer(&block[0]))), "SCHUR_HUGE_PAGES=%q", setting)
		require.NoError(t, unix.Munmap(block))
	}
}
