SERVERS  := 'mariadbd|mysqld=mariadb-server' redis-server=redis-server
BROWSER  := 'chromium|chromium-browser|google-chrome=chromium'
TOOLS    := $(CURDIR)/.tools
LINTER   := $(TOOLS)/golangci-lint-v2.15.0/golangci-lint
PLATFORM  = $(shell go env GOOS)-$(shell go env GOARCH)
RELEASE   = seckill-$(shell sed -n 's/^const version = "\(.*\)"/\1/p' cmd/seckill/version.go)-$(PLATFORM)

.PHONY: build run demo test test-outside lint dist servers

build:
	go build -o bin/seckill ./cmd/seckill

run: servers build
	bin/seckill serve

demo: servers build
	bin/seckill demo

test:
	@scripts/install-missing $(SERVERS) $(BROWSER)
	go run ./stack/stacktest/share go test -timeout 20m ./...

lint: $(LINTER)
	go vet -tags outside ./...
	$(LINTER) run

dist:
	rm -rf dist/$(RELEASE)
	CGO_ENABLED=0 go build -trimpath -ldflags=-w -o dist/$(RELEASE)/seckill ./cmd/seckill
	cp -R README.md CHANGELOG.md docs dist/$(RELEASE)/
	tar -C dist -czf dist/$(RELEASE).tar.gz $(RELEASE)
	rm -r dist/$(RELEASE)

servers:
	@scripts/install-missing $(SERVERS)

$(LINTER):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
