VERSION   ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
DIST      ?= dist
PLATFORMS ?= linux_amd64 linux_arm64 darwin_amd64 darwin_arm64

GO_BUILD = CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.version=$(VERSION)"
ARCHIVES = $(PLATFORMS:%=ecsreconciler_$(VERSION)_%.tar.gz)
SHA256   = $(if $(shell command -v sha256sum),sha256sum,shasum -a 256)

.PHONY: build test integration lint dist bench

build:
	$(GO_BUILD) -o ecsreconciler ./cmd/ecsreconciler

test:
	go test ./...

# Needs moto_server, tofu, prometheus, promtool, buildah, actionlint and chromium on PATH.
integration:
	go test -tags integration -timeout 60m $(sort $(dir $(shell grep -rl --include='*_test.go' '^//go:build integration' .)))

lint:
	golangci-lint run

# Each archive unpacks to one folder of the same name.
dist:
	mkdir -p "$(DIST)"
	set -e; stage=$$(mktemp -d); trap 'rm -rf "$$stage"' EXIT; \
	for platform in $(PLATFORMS); do \
		name="ecsreconciler_$(VERSION)_$$platform"; \
		GOOS=$${platform%_*} GOARCH=$${platform#*_} $(GO_BUILD) -o "$$stage/$$name/ecsreconciler" ./cmd/ecsreconciler; \
		for file in $(wildcard LICENSE README.md config.example.yaml); do cp "$$file" "$$stage/$$name/"; done; \
		tar -czf "$(DIST)/$$name.tar.gz" -C "$$stage" "$$name"; \
	done
	cd "$(DIST)" && $(SHA256) $(ARCHIVES) > "ecsreconciler_$(VERSION)_checksums.txt"

bench:
	go run ./tools/bench
