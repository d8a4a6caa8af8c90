# Plain `make` builds the command. Only Go is needed for build, test and generate.

CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/schur
GENERATOR := cpu/internal/simd/gen
API_CHECK := .ci/release/api
GOLANGCI_VERSION := 2.12.2
LINTERS := $(CACHE)/linters-$(GOLANGCI_VERSION)
PYTHON_SOURCES = $(shell git ls-files '*.py')
JIT_TOOLS := $(CACHE)/jit-tools

.PHONY: build test test-jit generate check-generated check-release check-release-gorgonia lint lint-go lint-python cross

build:
	CGO_ENABLED=0 go build -o build/schur ./cmd/schur

# Vetting is left to `make lint`.
test:
	go test -vet=off ./...
	go test -vet=off -tags purego ./cpu/internal/simd
ifneq ($(shell command -v $(CC)),)
	CGO_ENABLED=1 go test -vet=off -race -short -skip EachFamily ./cpu ./engine ./internal/run
else
	@echo "Skipped: the race detector, which needs a C compiler."
endif
	@go test -vet=off -v -run KeepsItsContract ./cpu/internal/simd | sed -n 's/.*Skipped/Skipped/p'
	@echo "Skipped: the CUDA tests that need a card, the simulator or the toolkit. make test-cuda runs them."

# The encoders against GNU binutils, and NEON on an emulator.
test-jit: | $(JIT_TOOLS)
	go test -vet=off ./cpu/internal/jit/asm -objdump.x86 $(JIT_TOOLS)/bin/x86_64-conda-linux-gnu-objdump -objdump.arm64 $(JIT_TOOLS)/bin/aarch64-conda-linux-gnu-objdump
	CGO_ENABLED=0 GOARCH=arm64 go test -vet=off -short -exec $(JIT_TOOLS)/bin/qemu-execve-aarch64 ./cpu/internal/jit/... ./cpu -skip 'Gonum|Tuned|Large|Refus'

$(JIT_TOOLS):
	micromamba create -y -q -p $@ -c conda-forge qemu-execve-aarch64 binutils_impl_linux-64=2.45 binutils_impl_linux-aarch64=2.45

generate:
	go generate ./cpu/...
	go test -vet=off ./cmd/schur -run TheManual -rewrite
	go run ./python/generate python/schur

# The underscore keeps the folder out of ./...
check-generated:
	mkdir -p build/_generated
	go run -C $(GENERATOR) . $(CURDIR)/build/_generated
	for file in build/_generated/*; do cmp $$file cpu/internal/simd/$${file##*/} || { echo "Run make generate."; exit 1; }; done

check-release:
	.ci/release/check

# The part of the API that needs cgo and NVIDIA's header is held by its example alone.
check-release-gorgonia: check-release cuda-sim
	$(GORGONIA) go test -c -vet=off -tags gorgonia -o build/release-gorgonia.test ./build/_release/cuda
	$(ON_SIM) LD_LIBRARY_PATH=$(SIM) build/release-gorgonia.test -test.v

lint: lint-go lint-python

lint-go: | $(LINTERS)
	@unformatted=$$(gofmt -l $$(git ls-files '*.go')); test -z "$$unformatted" || { echo "Run gofmt on: $$unformatted"; exit 1; }
	go vet ./... ./.ci/release
	go vet -C $(GENERATOR) ./...
	$(LINTERS)/bin/golangci-lint run ./... ./.ci/release
	cd $(API_CHECK) && $(LINTERS)/bin/golangci-lint run ./...
	cd $(GENERATOR) && $(LINTERS)/bin/golangci-lint run ./...

lint-python: | $(LINTERS)
	$(LINTERS)/bin/ruff check --no-cache $(PYTHON_SOURCES)
	$(LINTERS)/bin/mypy --cache-dir build/mypy $(filter-out python/tests/%,$(filter bench/% python/%,$(PYTHON_SOURCES)))

$(LINTERS):
	micromamba create -y -q -p $@ -c conda-forge golangci-lint=$(GOLANGCI_VERSION) python=3.12 numpy ruff mypy

# The command imports every public package. Optimising would nearly double the time.
cross:
	for target in linux/arm64 darwin/arm64 windows/amd64; do \
		CGO_ENABLED=0 GOOS=$${target%/*} GOARCH=$${target#*/} go build -gcflags='all=-N -l -dwarf=false' -o /dev/null ./cmd/schur || exit 1; done

include bench/bench.mk cuda/cuda.mk dist.mk python/python.mk
