package main

import (
	"os"
	"testing"

	"github.com/schur/schur/cuda"
)

func TestReferenceCasesOnCUDA(t *testing.T) {
	if _, err := cuda.Inspect(); err != nil && os.Getenv("SCHUR_TEST_NEEDS") == "" {
		t.Skip("found no card; make test-cuda provides the simulator")
	}
	for _, route := range []cuda.Route{cuda.Vendor, cuda.Auto} {
		t.Run(string(route), func(t *testing.T) {
			t.Setenv("SCHUR_CUDA_ROUTE", string(route))
			runReferenceCases(t, "--backend", "cuda:0")
		})
	}
}
