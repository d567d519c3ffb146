GO ?= go

.PHONY: build test race lint cross explore crash bench

build:
	$(GO) build -o stmbench7 ./cmd/stmbench7

test:
	$(GO) test ./...

race:
	$(GO) test -race ./...

lint:
	@unformatted=$$($$($(GO) env GOROOT)/bin/gofmt -l .) || exit 1; \
	if [ -n "$$unformatted" ]; then echo "not formatted:"; echo "$$unformatted"; exit 1; fi
	$(GO) tool staticcheck ./...
	$(GO) vet ./...

# The other systems that the command must build for.
cross:
	for target in darwin/arm64 windows/amd64 linux/386; do \
		CGO_ENABLED=0 GOOS=$${target%/*} GOARCH=$${target#*/} $(GO) build ./... || exit 1; \
	done
