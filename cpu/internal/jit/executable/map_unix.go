//go:build unix

package executable

import "golang.org/x/sys/unix"

func mapWritable(size int) ([]byte, error) {
	return unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
}

func makeExecutable(memory []byte) error {
	err := unix.Mprotect(memory, unix.PROT_READ|unix.PROT_EXEC)
	if err == nil {
		flushInstructions(memory)
	}
	return err
}

func unmap(memory []byte) error { return unix.Munmap(memory) }
