//go:build !linux

package arrayfile

func adviseHugePages([]byte) {}
