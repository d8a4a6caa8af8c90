# The Python package's targets. The root Makefile includes this file; paths are relative to the root.

PYTHON_PACKAGES := python=3.12 numpy pip hatchling pytest 'pytorch=*=cpu_generic*' jax 'jaxlib=*=cpu*' dask-core distributed zarr pandas pyarrow
# Its name changes with the list, so that a new package gets installed.
PYTHON_ENV := $(CACHE)/python-$(firstword $(shell echo "$(PYTHON_PACKAGES)" | cksum))

WHEEL_TOOLS := $(CACHE)/wheel-tools
WHEEL_TARGETS ?= $(DIST_TARGETS)

.PHONY: test-python python-library bench-python wheel $(WHEEL_TARGETS:%=wheel-%)

$(PYTHON_ENV):
	micromamba create -y -q -p $@ -c conda-forge $(PYTHON_PACKAGES)

# This is what pip will do. Under make -j it fills Go's cache while the environment is installed.
python-library:
	CGO_ENABLED=1 go build -buildmode=c-shared -trimpath -buildvcs=false -ldflags='-s -w' -o build/capi/libschur.so ./capi

# The tests of CUDA arrays run if the simulator has been built, as it is by make cuda-sim.
test-python: lint-python python-library | $(PYTHON_ENV)
	$(if $(wildcard $(SIM)/libcuda.so.1),SCHUR_TEST_SIMULATOR=$(CURDIR)/$(SIM)) python/tests/run $(PYTHON_ENV)/bin/python $(PYTEST_FLAGS)

bench-python: | $(PYTHON_ENV)
	$(PYTHON_ENV)/bin/python -m pip install -q --no-index --no-deps --no-build-isolation --root-user-action ignore --upgrade --target build/bench-tools/python .
	for race in solves filters; do env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE OMP_NUM_THREADS=1 PYTHONPATH=build/bench-tools/python \
		taskset -c 0 $(PYTHON_ENV)/bin/python bench/python/$$race.py || exit 1; done

$(WHEEL_TOOLS):
	micromamba create -y -q -p $@ -c conda-forge python=3.12 hatchling zig

# Each target's name for zig, and its wheel's tag. The systems are the oldest that Go supports.
wheel-linux-amd64: WHEEL := x86_64-linux-gnu.2.17 manylinux_2_17_x86_64
wheel-linux-arm64: WHEEL := aarch64-linux-gnu.2.17 manylinux_2_17_aarch64
wheel-darwin-amd64: WHEEL := x86_64-macos.12.0 macosx_12_0_x86_64
wheel-darwin-arm64: WHEEL := aarch64-macos.12.0 macosx_12_0_arm64
wheel-windows-amd64: WHEEL := x86_64-windows-gnu win_amd64

wheel: $(WHEEL_TARGETS:%=wheel-%)

# Go asks for two of macOS's libraries, and uses nothing from them, so empty stubs do in place of Apple's kit.
MACOS_STUBS := $(CURDIR)/build/macos-stubs
stub = mkdir -p $(dir $(1)) && printf -- '--- !tapi-tbd\ntbd-version: 4\ntargets: [ x86_64-macos, arm64-macos ]\ninstall-name: %s\n...\n' $(2) > $(1)

$(MACOS_STUBS):
	$(call stub,$@/libresolv.tbd,/usr/lib/libresolv.9.dylib)
	$(call stub,$@/CoreFoundation.framework/CoreFoundation.tbd,/System/Library/Frameworks/CoreFoundation.framework/Versions/A/CoreFoundation)

$(WHEEL_TARGETS:%=wheel-%): wheel-%: | $(WHEEL_TOOLS) $(MACOS_STUBS)
	GOOS=$(word 1,$(subst -, ,$*)) GOARCH=$(word 2,$(subst -, ,$*)) SCHUR_WHEEL_PLATFORM=$(word 2,$(WHEEL)) \
		CC='$(WHEEL_TOOLS)/bin/zig cc -target $(word 1,$(WHEEL))' CGO_LDFLAGS='$(if $(findstring darwin,$*),-L$(MACOS_STUBS) -F$(MACOS_STUBS))' \
		$(WHEEL_TOOLS)/bin/hatchling build -t wheel -d $(DIST)
