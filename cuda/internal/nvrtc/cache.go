package nvrtc

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// cacheBytes bounds the cache folder, for callers whose shapes never repeat.
const cacheBytes = 256 << 20

// Cached returns the machine code of source for arch, compiling it unless the user's cache folder has it.
// The cache only saves time: where it cannot be read or written, every call compiles.
func (c *Compiler) Cached(source string, arch int) ([]byte, error) {
	options := Options(arch)
	root, noCache := os.UserCacheDir()
	key := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", c.identity, options, c.headers, source))
	path := filepath.Join(root, "schur", "kernels", fmt.Sprintf("%x", key))
	if noCache == nil {
		if cubin, intact := read(path); intact {
			_ = os.Chtimes(path, time.Time{}, time.Now()) // for evict
			return cubin, nil
		}
	}
	cubin, _, err := c.Compile(source, options)
	if err == nil && noCache == nil {
		_ = write(path, cubin)
		evict(filepath.Dir(path), cacheBytes)
	}
	return cubin, err
}

// A file is the code's SHA-256 and then the code, because the driver takes no length and would run a damaged image.
func read(path string) (cubin []byte, intact bool) {
	file, err := os.ReadFile(path)
	if err != nil || len(file) <= sha256.Size {
		return nil, false
	}
	cubin = file[sha256.Size:]
	sum := sha256.Sum256(cubin)
	return cubin, bytes.Equal(sum[:], file[:sha256.Size])
}

// write needs no lock: to a reader, a file half written is a damaged one.
func write(path string, cubin []byte) error {
	sum := sha256.Sum256(cubin)
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, append(sum[:], cubin...), 0o600))
}

// evict keeps the most recently used files, as far as they fit in room bytes. Another process may be doing so too.
func evict(folder string, room int64) {
	entries, _ := os.ReadDir(folder)
	var files []fs.FileInfo
	for _, entry := range entries {
		if file, err := entry.Info(); err == nil {
			files = append(files, file)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, file := range files {
		if room -= file.Size(); room < 0 {
			_ = os.Remove(filepath.Join(folder, file.Name()))
		}
	}
}
