//go:build unix

package main

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func TestAnInterruptEndsTheReadingOfATable(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "endless.csv")
	require.NoError(t, unix.Mkfifo(pipe, 0o600))
	source, err := os.OpenFile(pipe, os.O_RDWR, 0) // never writes, so a reader waits
	require.NoError(t, err)
	defer func() { assert.NoError(t, source.Close()) }()

	interrupted, interrupt := context.WithCancel(t.Context())
	interrupt()
	for _, args := range [][]string{{"cholesky", "a=" + pipe}, {"fit", pipe, "--x", "t", "--y", "y"}} {
		var stderr strings.Builder
		assert.Equal(t, exitTrouble, execute(interrupted, args, io.Discard, &stderr))
		assert.Equal(t, "schur "+args[0]+": interrupted\n", stderr.String())
	}
}
