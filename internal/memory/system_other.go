//go:build !linux

package memory

func adviseHugePages([]byte) {}

func readCapacity() capacity { return capacity{unknownLimit, unlimited} }

func unmappedBytes() int64 { return unlimited }
