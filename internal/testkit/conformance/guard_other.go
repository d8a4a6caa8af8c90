//go:build !unix

package conformance

import "testing"

// fenced has no pages to protect here, which leaves the margins to catch stray writes.
func fenced(_ *testing.T, size int) []byte { return make([]byte, size) }
