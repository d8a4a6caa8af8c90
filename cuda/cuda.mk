# The CUDA targets. The root Makefile includes this file; paths are relative to the root.

# The toolkit is CUDA_HOME or, without that, one installed from conda-forge into the user's cache.
CUDA_CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/schur/cuda
CUDA_ROOT := $(or $(CUDA_HOME),$(CUDA_CACHE))
CUDA_TARGET = $(firstword $(wildcard $(CUDA_ROOT)/targets/*-linux) $(CUDA_ROOT))
CUDA_PACKAGES := cuda-version=13.0 cuda-nvrtc-dev cuda-nvcc-dev_linux-64 cuda-cudart-dev cuda-driver-dev \
	libcublas-dev libcusolver-dev cuda-cuobjdump
CUDA_TOOLKIT := $(or $(CUDA_HOME),$(CUDA_CACHE)/bin/cuobjdump)

SIM := build/cuda-sim
SIM_SRC := cuda/internal/sim/src
SIM_DECLARED = $(if $(filter control grid,$*),,-Wmissing-declarations)
SIM_OBJECTS := $(patsubst $(SIM_SRC)/%.cc,$(SIM)/%.o,$(wildcard $(SIM_SRC)/*.cc))

.PHONY: cuda-sim

$(CUDA_CACHE)/bin/cuobjdump:
	micromamba create -y -q -p $(CUDA_CACHE) -c conda-forge $(CUDA_PACKAGES)

# A definition that differs from NVIDIA's declaration has no declaration of its own, which is an error here.
$(SIM)/%.o: $(SIM_SRC)/%.cc $(wildcard $(SIM_SRC)/*.h) | $(CUDA_TOOLKIT)
	@mkdir -p $(SIM)
	$(CXX) -std=c++17 -O1 -fPIC -fno-semantic-interposition -fcf-protection=none -Wall -Wextra -Werror $(SIM_DECLARED) \
		-isystem $(CUDA_TARGET)/include -Wa,-I$(SIM_SRC) -c -o $@ $<

# One library under the names of all four.
$(SIM)/libcuda.so.1: $(SIM_OBJECTS)
	$(CXX) -shared -Wl,-soname,libcuda.so.1 -Wl,-Bsymbolic-functions -o $@ $^ -ldl
	for name in libcublas.so.13 libcusolver.so.12 libnvrtc.so.13 libcublas.so.12 libcusolver.so.11 libnvrtc.so.12; do \
		ln -sf libcuda.so.1 $(SIM)/$$name; done

cuda-sim: $(SIM)/libcuda.so.1
