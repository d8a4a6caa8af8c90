// Package cache keeps what is slow to work out in the user's cache folder.
package cache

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

// A Folder holds the most recently used values, as far as they fit in so many bytes.
type Folder struct {
	Name  string
	Bytes int64
}

// blockBytes is the least that a file takes on disk.
const blockBytes = 4096

// Get returns the value for a key, from compute unless the folder has it.
// The folder only saves time: where it cannot be read or written, every call computes.
func (f Folder) Get(key string, compute func() ([]byte, error)) ([]byte, error) {
	path, err := f.Path(key)
	if err != nil {
		return compute()
	}
	if value, intact := read(path); intact {
		_ = os.Chtimes(path, time.Time{}, time.Now()) // for evict
		return value, nil
	}
	value, err := compute()
	if err == nil {
		_ = write(path, value)
		evict(filepath.Dir(path), f.Bytes)
	}
	return value, err
}

// Path returns the file for a key, unless the user has no cache folder.
func (f Folder) Path(key string) (string, error) {
	root, err := os.UserCacheDir()
	return filepath.Join(root, "schur", f.Name, fmt.Sprintf("%x", sha256.Sum256([]byte(key)))), err
}

// Stamp is a part of a key that changes when the file does.
func Stamp(path string) string {
	file, err := os.Stat(path)
	if err != nil {
		return path
	}
	return fmt.Sprintln(path, file.Size(), file.ModTime().UnixNano())
}

// A file is the value's SHA-256 and then the value, because the driver takes no length and would run a damaged image.
func read(path string) (value []byte, intact bool) {
	file, err := os.ReadFile(path)
	if err != nil || len(file) <= sha256.Size {
		return nil, false
	}
	value = file[sha256.Size:]
	sum := sha256.Sum256(value)
	return value, bytes.Equal(sum[:], file[:sha256.Size])
}

// write needs no lock: to a reader, a file half written is a damaged one.
func write(path string, value []byte) error {
	sum := sha256.Sum256(value)
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, append(sum[:], value...), 0o600))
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
		if room -= max(file.Size(), blockBytes); room < 0 {
			_ = os.Remove(filepath.Join(folder, file.Name()))
		}
	}
}
