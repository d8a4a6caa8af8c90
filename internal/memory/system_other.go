//go:build !linux

package memory

func adviseHugePages([]byte) {}

func physicalBytes() uint64 { return unknownLimit }
