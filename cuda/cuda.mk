# The CUDA targets. The root Makefile includes this file; paths are relative to the root.

# The toolkit is CUDA_HOME or, without that, one installed from conda-forge into the user's cache.
CUDA_CACHE := $(CACHE)/cuda
CUDA_ROOT := $(or $(CUDA_HOME),$(CUDA_CACHE))
CUDA_TARGET = $(firstword $(wildcard $(CUDA_ROOT)/targets/*-linux) $(CUDA_ROOT))
CUDA_LIB = $(firstword $(wildcard $(CUDA_TARGET)/lib64) $(CUDA_TARGET)/lib)
CUDA_STUBS = $(CUDA_LIB)/stubs
CUDA_PACKAGES := cuda-version=13.0 cuda-nvrtc-dev cuda-nvcc-dev_linux-64 cuda-cudart-dev cuda-driver-dev \
	libcublas-dev libcusolver-dev cuda-cuobjdump
CUDA_TOOLKIT := $(or $(CUDA_HOME),$(CUDA_CACHE)/bin/cuobjdump)

SIM := build/cuda-sim
SIM_SRC := cuda/internal/sim/src
SIM_DECLARED = $(if $(filter control grid,$*),,-Wmissing-declarations)
SIM_OBJECTS := $(patsubst $(SIM_SRC)/%.cc,$(SIM)/%.o,$(wildcard $(SIM_SRC)/*.cc))

CUDA_TESTS := test-cuda-fused-float64 test-cuda-fused-float32 test-cuda-toolkit test-cuda-gorgonia test-cuda-cases test-cuda-backend

.PHONY: cuda-sim build-gorgonia gpu-bundle test-cuda $(CUDA_TESTS)

$(CUDA_CACHE)/bin/cuobjdump:
	micromamba create -y -q -p $(CUDA_CACHE) -c conda-forge $(CUDA_PACKAGES)

# A definition that differs from NVIDIA's declaration has no declaration of its own, which is an error here.
$(SIM)/%.o: $(SIM_SRC)/%.cc $(wildcard $(SIM_SRC)/*.h) | $(CUDA_TOOLKIT)
	@mkdir -p $(SIM) && echo $(CXX) $<
	@$(CXX) -std=c++17 -O1 -fPIC -fno-semantic-interposition -fcf-protection=none -Wall -Wextra -Werror $(SIM_DECLARED) \
		-isystem $(CUDA_TARGET)/include -Wa,-I$(SIM_SRC) -c -o $@ $<

# One library under the names of all four.
$(SIM)/libcuda.so.1: $(SIM_OBJECTS)
	@$(CXX) -shared -Wl,-soname,libcuda.so.1 -Wl,-Bsymbolic-functions -o $@ $^ -ldl
	@for name in libcublas.so.13 libcusolver.so.12 libnvrtc.so.13 libcublas.so.12 libcusolver.so.11 libnvrtc.so.12; do \
		ln -sf libcuda.so.1 $(SIM)/$$name; done

cuda-sim: $(SIM)/libcuda.so.1

# gorgonia.org/cu needs cgo and NVIDIA's header. It links against the driver's stub, and binds lazily
# so that it also starts on the simulator, which has only the calls that are used.
GORGONIA = CGO_ENABLED=1 CGO_LDFLAGS='-L$(CUDA_STUBS) -Wl,-z,lazy' \
	CGO_CFLAGS='-O2 -w -I$(CUDA_TARGET)/include -include $(CURDIR)/cuda/internal/driver/cuda13.h'

build-gorgonia: | $(CUDA_TOOLKIT)
	$(GORGONIA) go build -tags gorgonia -o build/schur-gorgonia ./cmd/schur

ON_SIM := SCHUR_CUDA_PATH=$(CURDIR)/$(SIM) SCHUR_TEST_NEEDS=card,simulator XDG_CACHE_HOME=$(CURDIR)/$(SIM)/cache

# The parts are independent, and each keeps about one core busy.
test-cuda: | $(CUDA_TOOLKIT)
	$(MAKE) -f $(firstword $(MAKEFILE_LIST)) -j2 -O --no-print-directory $(CUDA_TESTS)

build/cuda.test: FORCE
	CGO_ENABLED=0 go test -c -vet=off -o $@ ./cuda

test-cuda-fused-float64 test-cuda-fused-float32: test-cuda-fused-%: cuda-sim build/cuda.test
	$(ON_SIM) build/cuda.test -test.run Conformance/fused/$*

test-cuda-backend: cuda-sim build/cuda.test
	$(ON_SIM) build/cuda.test -test.skip 'Conformance/fused|Toolkit'

test-cuda-cases: cuda-sim
	CGO_ENABLED=0 go test -c -vet=off -o build/command.test ./cmd/schur
	cd cmd/schur && $(ON_SIM) ../../build/command.test -test.run OnCUDA
	CGO_ENABLED=0 go test -c -vet=off -o build/bench.test ./cmd/schur/internal/bench
	$(ON_SIM) build/bench.test -test.run OnCUDA

test-cuda-toolkit: build/cuda.test
	SCHUR_CUDA_PATH=$(CUDA_LIB) SCHUR_TEST_NEEDS=toolkit build/cuda.test -test.run Toolkit
	SCHUR_TEST_DRIVER_STUB=$(CUDA_STUBS)/libcuda.so go test -vet=off -count=1 ./cuda/internal/driver

test-cuda-gorgonia: cuda-sim build-gorgonia
	$(GORGONIA) go test -c -vet=off -tags gorgonia -o build/cuda-gorgonia.test ./cuda
	$(ON_SIM) LD_LIBRARY_PATH=$(SIM) build/cuda-gorgonia.test -test.run 'Example|ThirtyTwo|OutOfMemory|Sticky'
	$(ON_SIM) LD_LIBRARY_PATH=$(SIM) build/schur-gorgonia doctor

# For a GPU machine that has no Go and no network. docs/cuda.md says how to rehearse it.
gpu-bundle: python-library
	rm -rf build/gpu-bundle
	CGO_ENABLED=0 GOOS=linux go build -trimpath -ldflags=-s -o build/gpu-bundle/schur ./cmd/schur
	CGO_ENABLED=0 GOOS=linux go test -c -trimpath -ldflags=-s -o build/gpu-bundle/cuda.test ./cuda
	cp cuda/bundle/run.sh bench/peers/*.py build/gpu-bundle
	mkdir -p build/gpu-bundle/python/schur
	cp python/tests/on_card.py build/gpu-bundle/python
	cp python/schur/*.py build/capi/libschur.so build/gpu-bundle/python/schur
	tar -C build -czf build/gpu-bundle.tar.gz gpu-bundle

FORCE:
