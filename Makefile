SERVERS  := 'mariadbd|mysqld=mariadb-server' redis-server=redis-server
BROWSER  := 'chromium|chromium-browser|google-chrome=chromium'
BROKER   := rabbitmq-server=rabbitmq-server
TOOLS    := $(CURDIR)/.tools
OUTSIDE  := $(addprefix $(TOOLS)/,conda/bin/mysqld mysql-8.0.19/bin/mysqld valkey/bin/valkey-server rabbitmq-4/bin/rabbitmq-server dtm)
LINTER   := $(TOOLS)/golangci-lint-v2.15.0/golangci-lint
# An example with a go.mod is a module of its own, which ./... does not reach.
EXAMPLES := $(dir $(wildcard examples/*/go.mod))
PLATFORM  = $(shell go env GOOS)-$(shell go env GOARCH)
RELEASE   = seckill-$(shell sed -n 's/^const version = "\(.*\)"/\1/p' cmd/seckill/version.go)-$(PLATFORM)

.PHONY: build run demo shop test test-outside test-clients lint vulncheck dist servers

build:
	go build -o bin/seckill ./cmd/seckill

run: servers build
	bin/seckill serve

demo: servers build
	bin/seckill demo

shop: servers build
	go run ./examples/shop

# RACE=1 adds the race detector, also to the seckill processes that the tests start. Fuzz targets run their seeds.
test:
	@scripts/install-missing $(SERVERS) $(BROKER) $(BROWSER) curl=curl git=git promtool=prometheus $(if $(RACE),gcc=build-essential)
	go run ./stack/stacktest/share go test $(if $(RACE),-race) -timeout 20m ./...

# The same sale on other servers, the compose file's settings, and the packages. An unmodified DTM listens
# on every interface and asks for no password, so these tests run in a network that has only loopback.
test-outside: $(OUTSIDE)
	@scripts/install-missing $(SERVERS) $(BROKER) ip=iproute2 openssl=openssl wget=wget
	go mod download
	unshare --net $$([ "$$(id -u)" = 0 ] || echo --map-root-user) sh -c 'PATH=$$PATH:/usr/sbin:/sbin && ip link set lo up && \
		go run ./stack/stacktest/share go test -tags outside -count 1 -timeout 30m -v -run "^TestOutside$(ONLY)" ./stack'

# Clients that are generated from /openapi.json, in Go and in TypeScript. This downloads the generators.
test-clients:
	@scripts/install-missing $(SERVERS) npm=npm
	go test -tags generators -count 1 -run '^TestGenerated' ./e2e/shop

lint: $(LINTER)
	for module in . $(EXAMPLES); do (cd $$module && go vet -tags outside,generators ./... && $(LINTER) run) || exit; done

vulncheck:
	go run golang.org/x/vuln/cmd/govulncheck@v1.10.0 $(if $(VULNDB),-db $(VULNDB)) ./cmd/seckill

dist:
	rm -rf dist/$(RELEASE)
	CGO_ENABLED=0 go build -trimpath -ldflags=-w -o dist/$(RELEASE)/seckill ./cmd/seckill
	cp -R README.md CHANGELOG.md docs deploy dist/$(RELEASE)/
	tar -C dist -czf dist/$(RELEASE).tar.gz $(RELEASE)
	rm -r dist/$(RELEASE)

.env:
	umask 077 && scripts/compose-secrets > $@

servers:
	@scripts/install-missing $(SERVERS)

$(LINTER):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

# Installs packages from conda-forge into the folder of .tools that the target is in.
define conda
	@command -v micromamba >/dev/null || { echo "Missing: micromamba, to install $(1) from conda-forge." >&2; exit 1; }
	micromamba create -y -q -p $(dir $(@D)) --override-channels -c conda-forge $(1)
endef

$(TOOLS)/conda/bin/mysqld:
	$(call conda,mysql-server mysql-client docker-compose)

$(TOOLS)/mysql-8.0.19/bin/mysqld:
	$(call conda,mysql-server=8.0.19)

$(TOOLS)/valkey/bin/valkey-server:
	$(call conda,valkey-server)

$(TOOLS)/rabbitmq-4/bin/rabbitmq-server:
	$(call conda,rabbitmq-server=4)

# Built inside its own module, so that it has its own dependencies and none of ours.
$(TOOLS)/dtm:
	go mod download github.com/dtm-labs/dtm
	go -C "$$(go list -m -f '{{.Dir}}' github.com/dtm-labs/dtm)" build -o "$@" .
