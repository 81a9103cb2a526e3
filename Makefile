VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
LINT_VERSION := 2.16.0
TAGS := interop,bench,soak,deploy
FUZZTIME ?= 30s
MINUTES ?= 30

.PHONY: build test demo lint flume interop test-windows test-deploy dist bench soak fuzz clean

# These three need only Go.

build:
	CGO_ENABLED=0 go build -trimpath -ldflags '-s -w -X main.version=$(VERSION)' -o bin/flumetail ./cmd/flumetail

# make test TESTFLAGS=-race
test:
	go test $(TESTFLAGS) ./...

demo: build
	go run ./internal/demo bin/flumetail

# An installed golangci-lint is used if it is the pinned version.
LINT = $(if $(findstring version $(LINT_VERSION) ,$(shell golangci-lint version 2>/dev/null)),golangci-lint,$(OWN_LINT))
OWN_LINT := .cache/golangci-lint-$(LINT_VERSION)/golangci-lint

$(OWN_LINT):
	GOBIN='$(CURDIR)/$(@D)' go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(LINT_VERSION)

lint:
	@$(if $(filter $(OWN_LINT),$(LINT)),$(MAKE) -s $(OWN_LINT))
	GOOS=linux $(LINT) run --allow-parallel-runners ./...
	GOOS=windows $(LINT) run --allow-parallel-runners ./...
	GOOS=darwin GOARCH=arm64 go vet -tags $(TAGS) ./...
	GOOS=linux GOARCH=arm64 go vet -tags $(TAGS) ./...

# Java Flume, for interop, bench and soak. Needs JDK 25 and Maven 3.10.
flume:
	@for version in 1.11.0 1.9.0 1.7.0; do internal/testkit/flume/fetch $$version >/dev/null || exit; done

interop: flume
	go test -tags interop -run Interop -timeout 30m $(TESTFLAGS) $$(git grep -l --untracked '^func TestInterop' -- '*_test.go' | sed 's|^|./|; s|/[^/]*$$||' | sort -u)

# Needs Wine and mingw-w64.
WINE_TEST := GOOS=windows GOARCH=amd64 go test -count=1 -timeout 30m -exec '$(CURDIR)/internal/testkit/wine/exec' $(TESTFLAGS)

test-windows:
	internal/testkit/wine/prepare
	GOOS=windows GOARCH=amd64 go build -o .cache/flumetail.exe ./cmd/flumetail
	$(WINE_TEST) ./inode/... ./checkpoint/... ./tailer/... ./internal/service ./internal/source/process
	$(WINE_TEST) -run 'TestOrder|TestOnce|ReusedName|RenamedByItsWriter|SecondAgent' ./internal/source/spooldir
	FLUMETAIL='Z:$(CURDIR)/.cache/flumetail.exe' $(WINE_TEST) -run 'TestPortable|TestFieldConfigurations/windows_fork' ./internal/e2e

test-deploy:
	go test -tags deploy $(TESTFLAGS) ./deploy/...

dist:
	VERSION='$(VERSION)' deploy/dist.sh

# Linux only. See internal/bench/doc.go for ONLY and BENCHFLAGS.
bench: build $(if $(findstring -alone,$(BENCHFLAGS)),,flume)
	FLUMETAIL='$(CURDIR)/bin/flumetail' go test -C internal/bench -tags bench -timeout 0 -run Bench -only '$(ONLY)' $(BENCHFLAGS)

# Linux only. Needs logrotate, and root for the full state volume.
soak: build flume
	FLUMETAIL='$(CURDIR)/bin/flumetail' go test -C internal/e2e/soak -tags soak -timeout 0 -v -minutes $(MINUTES) $(SOAKFLAGS)

# make fuzz FUZZTIME=5m ONLY=Reply
fuzz:
	@set -e; git grep --untracked -oE '^func Fuzz[A-Za-z0-9_]*' -- '*_test.go' | grep -E '$(ONLY)' | \
	while IFS=': ' read -r file _ target; do \
		echo "== $$(dirname $$file) $$target"; \
		go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) "./$$(dirname $$file)"; \
	done

clean:
	rm -rf bin dist
