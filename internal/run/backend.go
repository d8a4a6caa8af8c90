// Package run takes an operation from operands to results: it checks shapes, chooses
// a path, caches plans, sizes outputs, and redoes the members that a guard flags.
package run

import (
	"context"
	"errors"

	"github.com/schur/schur/internal/program"
)

// A Backend runs programs. Its methods are safe for concurrent use.
type Backend interface {
	// Name describes the backend and its hardware, as in "cpu (avx512)".
	Name() string
	// Compile prepares a program. The plan may be dropped without notice, so whatever
	// it needs to have released belongs to the backend.
	Compile(*program.Program) (Plan, error)
	// Close releases everything that the backend holds.
	Close() error
}

// A Plan is a compiled program, safe for concurrent use.
type Plan interface {
	// Run returns, once the outputs are written, how many members failed.
	// The outputs of those may hold anything.
	Run(context.Context, *Job) (failed int, err error)
}

// A Job is a batch of operands for a plan. Outputs overlap nothing else.
type Job struct {
	// Inputs and Outputs are indexed by Buffer.Operand.
	Inputs, Outputs []Memory
	// Count is the size of the batch, and is at least 1.
	Count int
	// Members, unless nil, lists in rising order the only members to run. The outputs
	// of the others must stay as they are.
	Members []int
	// Status has Count entries, and is Solved for the members to run. The plan sets
	// the entries of those that fail.
	Status []program.Status
	// Seed selects the draws of Normal steps. A member takes those of its index plus First.
	Seed  uint64
	First int
	// Serial asks a [Threaded] backend to use one thread, since the caller keeps the others busy.
	Serial bool
	// Cached says that the inputs have just been written and are in a cache, so that prefetching them is waste.
	Cached bool
}

// Len returns the number of members to run.
func (j *Job) Len() int {
	if j.Members != nil {
		return len(j.Members)
	}
	return j.Count
}

// Member returns the index in the batch of the i-th member to run.
func (j *Job) Member(i int) int {
	if j.Members != nil {
		return j.Members[i]
	}
	return i
}

// Memory holds an operand, either on the host or on the job's own [Device].
type Memory struct {
	Host   []byte
	Device Storage
}

// A Device is a backend with a memory of its own.
type Device interface {
	Backend
	// Allocate returns storage of the given size, which may be 0.
	Allocate(bytes int) (Storage, error)
}

// An Addressable device exchanges memory with other libraries in the process.
type Addressable interface {
	Device
	// Borrow returns storage for memory that stays the caller's to free, or an error if it is not all the device's.
	Borrow(address uintptr, bytes int) (Storage, error)
	// Address returns where some of the device's own storage starts.
	Address(Storage) uintptr
}

// A Threaded backend runs on the host. Work that an operation does outside its programs keeps to the same number of threads.
type Threaded interface {
	Backend
	Threads() int
}

// Storage is a block of a device's memory. Using it after Close is an error.
type Storage interface {
	// Device returns the backend that it belongs to.
	Device() Device
	// Len returns its size in bytes.
	Len() int
	// Upload fills the start of the block from the host.
	Upload(from []byte) error
	// Download copies the start of the block to the host.
	Download(to []byte) error
	// Gather fills the start of the block with members of another on the same device, one after another.
	Gather(from Listed) error
	// Scatter is the reverse, for a list that has no member twice.
	Scatter(to Listed) error
	// Close releases the block. A second call does nothing.
	Close() error
}

// Listed is some members of a batch on a device. Their indices have been checked.
type Listed struct {
	Storage Storage
	Members []int
	Element program.Element
	Entries int // of a member
}

var (
	// ErrTooLarge is wrapped by a backend's error when one member does not fit in memory.
	ErrTooLarge = errors.New("too large for memory")
	// ErrOperand is wrapped by the error for an operand that is missing or has the wrong shape.
	ErrOperand = errors.New("bad operand")
	// ErrClosed is returned by an engine after Close.
	ErrClosed = errors.New("the engine is closed")
)
