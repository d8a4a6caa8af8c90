# The Python package's targets. The root Makefile includes this file; paths are relative to the root.

PYTHON_PACKAGES := python=3.12 numpy pip hatchling pytest 'pytorch=*=cpu_generic*' jax 'jaxlib=*=cpu*' dask-core distributed zarr pandas pyarrow
# Its name changes with the list, so that a new package gets installed.
PYTHON_ENV := $(CACHE)/python-$(firstword $(shell echo "$(PYTHON_PACKAGES)" | cksum))

.PHONY: test-python python-library

$(PYTHON_ENV):
	micromamba create -y -q -p $@ -c conda-forge $(PYTHON_PACKAGES)

# This is what pip will do. Under make -j it fills Go's cache while the environment is installed.
python-library:
	CGO_ENABLED=1 go build -buildmode=c-shared -trimpath -buildvcs=false -ldflags='-s -w' -o build/capi/libschur.so ./capi

# The tests of CUDA arrays run if the simulator has been built, as it is by make cuda-sim.
test-python: lint-python python-library | $(PYTHON_ENV)
	$(if $(wildcard $(SIM)/libcuda.so.1),SCHUR_TEST_SIMULATOR=$(CURDIR)/$(SIM)) python/tests/run $(PYTHON_ENV)/bin/python $(PYTEST_FLAGS)
