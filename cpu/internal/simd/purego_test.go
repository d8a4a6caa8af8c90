//go:build purego

package simd

import "testing"

func TestPureGoHasNoVectorKernels(t *testing.T) {
	if found := Available(); len(found) > 0 {
		t.Errorf("found %s", found[0].Name)
	}
}
