# Plain `make` builds the command. Only Go is needed for build, test and generate.

CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/schur
GENERATOR := cpu/internal/simd/gen
GOLANGCI_VERSION := v2.15.0
GOLANGCI := $(CACHE)/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint
PYTHON_TOOLS := $(CACHE)/python-lint/bin
PYTHON_SOURCES = $(shell git ls-files '*.py')

.PHONY: build test generate check-generated lint lint-go lint-python cross

build:
	CGO_ENABLED=0 go build -o build/schur ./cmd/schur

# The race detector needs cgo, and so a C compiler.
test:
	go test ./...
	go test -tags purego -short ./cpu/... ./engine/...
ifeq ($(shell go env CGO_ENABLED),1)
	go test -race -short -skip EachFamily ./cpu/... ./engine/... ./internal/run/...
else
	@echo "Skipped: the race detector, which needs a C compiler."
endif
	@echo "Skipped: the CUDA tests that need a card, the simulator or the toolkit. make test-cuda runs them."

generate:
	go generate ./cpu/...

check-generated:
	mkdir -p build/generated
	go run -C $(GENERATOR) . $(CURDIR)/build/generated
	for file in build/generated/*; do cmp $$file cpu/internal/simd/$${file##*/} || { echo "Run make generate."; exit 1; }; done

lint: lint-go lint-python

lint-go: $(GOLANGCI)
	@unformatted=$$(gofmt -l $$(git ls-files '*.go')); test -z "$$unformatted" || { echo "Run gofmt on: $$unformatted"; exit 1; }
	go vet ./...
	go vet -C $(GENERATOR) ./...
	$(GOLANGCI) run ./...
	cd $(GENERATOR) && $(GOLANGCI) run ./...

$(GOLANGCI):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)

lint-python: $(PYTHON_TOOLS)/mypy
	$(PYTHON_TOOLS)/ruff check --no-cache $(PYTHON_SOURCES)
	$(PYTHON_TOOLS)/mypy --cache-dir build/mypy $(filter bench/%,$(PYTHON_SOURCES))

$(PYTHON_TOOLS)/mypy:
	micromamba create -y -q -p $(CACHE)/python-lint -c conda-forge python=3.12 numpy ruff mypy

cross:
	for target in linux/arm64 darwin/arm64 windows/amd64; do \
		CGO_ENABLED=0 GOOS=$${target%/*} GOARCH=$${target#*/} go build ./... || exit 1; done

include bench/bench.mk cuda/cuda.mk dist.mk

