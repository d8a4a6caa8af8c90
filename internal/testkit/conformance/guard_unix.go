//go:build unix

package conformance

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// fenced returns at least size bytes between two inaccessible pages, until the test ends.
func fenced(t *testing.T, size int) []byte {
	page := os.Getpagesize()
	size = (size + page - 1) / page * page
	region, err := unix.Mmap(-1, 0, size+2*page, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, unix.Munmap(region)) })
	inside := region[page : page+size]
	require.NoError(t, unix.Mprotect(inside, unix.PROT_READ|unix.PROT_WRITE))
	return inside
}
