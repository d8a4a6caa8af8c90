# The benchmark targets. The root Makefile includes this file; paths are relative to the root.
# docs/benchmark.md describes them.

BENCH_OUT ?= build/bench
BENCH_FLAGS ?=
BENCH := build/bench-tools/schur bench

# The rows of bench-peers. To add one, add it here. ROWS='solve:16 gp' picks others, and AVX2_ROWS= skips that part.
SMALL_ROWS := solve:4 solve:8 solve:13 solve:16 solve:32 solve:50 solve:64 solve:128 \
	complement:4x4 complement:16x16 complement:64x64 woodbury:64x4 \
	update:4x2 update:8x4 update:32x16 gp:16x1 gp:32x8 gp:128x32
FILTER_ROWS := $(foreach op,filter-last filter-vague,$(op):2x1 $(op):4x2 $(op):8x4)
LARGE_ROWS := solve:256 solve:1024 solve:4096 update:128x16 update:1024x16 \
	woodbury:256x8 woodbury:256x64 woodbury:1024x32 woodbury:4096x64 woodbury:100000x128 gp:1024x256
PEER_OPERATIONS := solve complement woodbury update filter-last filter-vague gp
PEER_ROWS = $(or $(ROWS),$(foreach op,$(PEER_OPERATIONS),$(filter $(op) $(op):%,$(SMALL_ROWS) $(FILTER_ROWS) $(LARGE_ROWS))))
AVX2_ROWS ?= $(or $(ROWS),$(SMALL_ROWS))
# Eigen is compiled for each of these sizes. Both kinds of filter run the same code.
EIGEN_SIZES ?= solve-4 solve-8 solve-13 solve-16 solve-32 complement-4x4 complement-16x16 woodbury-64x4 woodbury-256x8 \
	update-4x2 update-8x4 update-32x16 filter-2x1 filter-4x2 filter-8x4 gp-16x1 gp-32x8
PEERS ?= gonum,openblas,mkl,eigen,torch,jax,gpytorch
HAS_AVX2 := $(shell grep -qsw avx2 /proc/cpuinfo && echo yes)

PEERS_ENV := $(CACHE)/peers
# A later MKL (2025.3) no longer heeds mkl_any_vendor.c.
PEERS_PACKAGES := python=3.12 numpy openblas pytorch-cpu jax 'jaxlib=*=cpu*' gpytorch scikit-learn statsmodels 'eigen>=5' $(if $(HAS_AVX2),mkl=2024.2 mkl-include=2024.2)
# Its name changes with the list, so that a new package gets installed.
PEERS_STAMP := $(PEERS_ENV)/installed-$(firstword $(shell echo "$(PEERS_PACKAGES)" | cksum))

comma := ,
EIGEN_LOOPS := $(if $(findstring eigen,$(PEERS)),$(EIGEN_SIZES:%=build/bench-tools/eigen/%.so))
MKL_LOOP := $(if $(HAS_AVX2),build/bench-tools/mkl-compact.so)
MKL_ANY_VENDOR ?= $(if $(HAS_AVX2),build/bench-tools/mkl-any-vendor.so)
NATIVE_LOOPS := build/bench-tools/openblas-native.so $(MKL_LOOP) $(MKL_ANY_VENDOR) $(EIGEN_LOOPS)
NATIVE_ENV := SCHUR_MKL_LOOP=$(abspath $(MKL_LOOP)) SCHUR_EIGEN_LOOPS=$(CURDIR)/build/bench-tools/eigen \
	LD_PRELOAD=$(abspath $(MKL_ANY_VENDOR))

# Some machines force OpenBLAS onto older kernels, which would flatter schur.
BENCH_PEERS = env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE SCHUR_OPENBLAS_LOOP=$(CURDIR)/$< $(1) \
	$(BENCH) peers --python $(PEERS_ENV)/bin/python

.PHONY: bench bench-paths bench-throughput bench-peers bench-peers-native bench-peers-avx2 bench-peers-fit bench-peers-series bench-peers-tools bench-binary gpu-bench-bundle

# Timings must not overlap, even under make -j.
bench:
	@$(MAKE) -f $(firstword $(MAKEFILE_LIST)) -j1 --no-print-directory bench-paths bench-throughput

bench-peers:
	@$(MAKE) -f $(firstword $(MAKEFILE_LIST)) -j1 --no-print-directory bench-peers-native $(if $(and $(AVX2_ROWS),$(HAS_AVX2)),bench-peers-avx2) \
		$(if $(ROWS),,bench-peers-fit bench-peers-series)

bench-paths: bench-binary
	$(BENCH) --report $(BENCH_OUT)/paths $(BENCH_FLAGS)

bench-throughput: bench-binary
	$(BENCH) throughput --report $(BENCH_OUT)/throughput $(BENCH_FLAGS) $(ROWS)

bench-peers-native: $(NATIVE_LOOPS) bench-binary
	$(call BENCH_PEERS,$(NATIVE_ENV)) --peers $(PEERS) --report $(BENCH_OUT)/peers $(BENCH_FLAGS) $(PEER_ROWS)

bench-peers-avx2: build/bench-tools/openblas-haswell.so bench-binary
	$(call BENCH_PEERS,SCHUR_CPU=avx2 OPENBLAS_CORETYPE=Haswell) --peers openblas --report $(BENCH_OUT)/peers-avx2 $(BENCH_FLAGS) $(AVX2_ROWS)

bench-peers-fit: $(PEERS_STAMP) bench-binary
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(PEERS_ENV)/bin/python bench/peers/fit_sklearn.py build/bench-tools/schur $(FIT_FLAGS)

bench-peers-series: $(PEERS_STAMP)
	go build -o build/bench-tools/ ./bench/series ./examples/fitting
	build/bench-tools/series
	for gaps in 0 0.05; do env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE \
		$(PEERS_ENV)/bin/python bench/peers/fit_statsmodels.py build/bench-tools/fitting --gaps $$gaps $(SERIES_FLAGS) || exit 1; done

# Installs and builds, and times nothing.
bench-peers-tools: $(NATIVE_LOOPS) bench-binary $(if $(HAS_AVX2),build/bench-tools/openblas-haswell.so)

bench-binary:
	go build -o build/bench-tools/schur ./cmd/schur

# The GPU bundle, with bench.sh and the Python peers.
gpu-bench-bundle: gpu-bundle
	cp bench/bench.sh bench/peers/*.py build/gpu-bundle
	tar -C build -czf build/gpu-bundle.tar.gz gpu-bundle

$(PEERS_STAMP):
	micromamba $(if $(wildcard $(PEERS_ENV)/conda-meta),install,create) -y -q -p $(PEERS_ENV) -c conda-forge $(PEERS_PACKAGES)
	touch $@

# -ffast-math lets the compiler vectorise exp. It is left out of the link, where it would change the whole process's rounding.
LOOP_FLAGS := -O3 $(if $(HAS_AVX2),-mprefer-vector-width=512) -ffast-math -fPIC -Wall -Wextra -isystem $(PEERS_ENV)/include
LINK_LOOP = -shared -o $@ $(@:.so=.o) -L$(PEERS_ENV)/lib -Wl,-rpath,$(PEERS_ENV)/lib

build/bench-tools/openblas-%.so: bench/peers/openblas_loop.c bench/peers/job.h $(PEERS_STAMP)
	@mkdir -p $(@D)
	$(CC) $(LOOP_FLAGS) -Werror -march=$* $(if $(HAS_AVX2),-mtune=generic) -c -o $(@:.so=.o) $<
	$(CC) $(LINK_LOOP) -lopenblas -lm

build/bench-tools/mkl-compact.so: bench/peers/mkl_compact.c bench/peers/job.h $(PEERS_STAMP)
	@mkdir -p $(@D)
	$(CC) $(LOOP_FLAGS) -Werror -march=native -c -o $(@:.so=.o) $<
	$(CC) $(LINK_LOOP) -lmkl_rt -lm

build/bench-tools/mkl-any-vendor.so: bench/peers/mkl_any_vendor.c
	@mkdir -p $(@D)
	$(CC) -shared -fPIC -o $@ $<

# update-4x2.so holds update<4,2>.
build/bench-tools/eigen/%.so: bench/peers/eigen_loop.cpp bench/peers/job.h $(PEERS_STAMP)
	@mkdir -p $(@D)
	$(CXX) $(LOOP_FLAGS) -std=c++20 -march=native -DNDEBUG -isystem $(PEERS_ENV)/include/eigen3 \
		-DOPERATION=$(word 1,$(subst -, ,$*)) -DSIZE=$(subst x,$(comma),$(word 2,$(subst -, ,$*))) -c -o $(@:.so=.o) $<
	$(CXX) -shared -o $@ $(@:.so=.o)
