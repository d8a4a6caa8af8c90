# Release archives. The root Makefile includes this file; paths are relative to the root.

DIST ?= dist
DIST_TARGETS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64 windows-amd64
VERSION ?= $(or $(shell git describe --tags --always --dirty 2>/dev/null),unknown)
DIST_FILES = README.md $(wildcard LICENSE*) docs examples

.PHONY: dist $(DIST_TARGETS:%=dist-%)

dist: $(DIST_TARGETS:%=dist-%)
	cd $(DIST) && $(if $(shell command -v sha256sum),sha256sum,shasum -a 256) schur-$(VERSION)-* > SHA256SUMS

# git archive makes both formats, and takes only files that are committed.
$(DIST_TARGETS:%=dist-%): dist-%:
	mkdir -p $(DIST) build/dist/$*
	CGO_ENABLED=0 GOOS=$(word 1,$(subst -, ,$*)) GOARCH=$(word 2,$(subst -, ,$*)) \
		go build -trimpath -ldflags '-s -w -X main.version=$(VERSION)' -o build/dist/$*/ ./cmd/schur
	git archive --prefix=schur-$(VERSION)-$*/ --add-file=build/dist/$*/schur$(if $(findstring windows,$*),.exe) \
		-o $(DIST)/schur-$(VERSION)-$*.$(if $(findstring windows,$*),zip,tar.gz) HEAD $(DIST_FILES)
