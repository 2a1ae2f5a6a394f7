export CGO_ENABLED := 0
# For builds and tests alike, so that they share what is compiled.
export GOFLAGS += -trimpath

VERSION ?= $(shell packaging/version.sh)
LINTER  := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
NFPM    := github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0
TYPESCRIPT := typescript@7.1.2
BUILD    = go build -ldflags '-s -w -X rfgate/internal/cli.Version=$(VERSION)'

# Each of these can be set on the command line.
TARGETS  ?= linux/amd64 linux/arm64 linux/arm windows/amd64 windows/386
PROGRAMS ?= rfgate rfcenter
PREFIX   ?= /usr/local
DIST     := dist
export PROGRAMS PREFIX DESTDIR

# ARMv6 code runs on ARMv7 too, so one build serves every Raspberry Pi.
FOR_TARGET = GOOS=$${target%/*} GOARCH=$${target\#*/} GOARM=6

.PHONY: build install uninstall dist demo test test-browser test-packages test-peers test-mounts test-databases soak bench test-hbase hbase lint vet types clean

build: ## bin/rfgate and bin/rfcenter
	$(BUILD) -o bin/ $(PROGRAMS:%=./cmd/%)

# Under sudo, Go is seldom on the path: then what "make build" left is installed.
install: $(if $(shell command -v go),build) ## into PREFIX, with the users and services if root runs it
	packaging/dist.sh install bin

uninstall: ## keeps the configuration and the data
	packaging/dist.sh uninstall

dist: ## packages and archives for TARGETS, with SHA256SUMS; needs zip
	mkdir -p $(DIST) && rm -f $(DIST)/rfgate[-_]* $(DIST)/rfcenter[-_]*
	for target in $(TARGETS); do \
		$(FOR_TARGET) $(BUILD) -o $(DIST)/.build/$$target/ $(PROGRAMS:%=./cmd/%) && \
		VERSION='$(VERSION)' NFPM='go run $(NFPM)' packaging/dist.sh pack $$target $(DIST)/.build/$$target $(DIST) || exit 1; \
	done
	rm -r $(DIST)/.build
	cd $(DIST) && sha256sum rf* >SHA256SUMS

demo: build ## a center and three simulated stations
	@bin/rfcenter demo

test: ## everything that needs only Go
	go test ./...

test-packages: ## the packages and "make install", under systemd in a throwaway root; needs root, systemd, dpkg and rpm
	go test -tags packages -count 1 -run Package ./internal/e2e

test-browser: ## the pages, in headless Chromium
	go test -tags browser -count 1 -run TestPage ./internal/e2e

test-peers: ## against independent programs; needs lxi-tools, chrony and sox
	go test -tags peers -run Peer ./drivers/analyser/... ./internal/e2e/...

test-mounts: ## power cuts, and full and failing disks, on ext4 images; needs root
	go test -tags mounts -count 1 -run Mount ./internal/e2e/...

test-databases: ## imports from private PostgreSQL and MariaDB servers; needs postgresql and mariadb-server-core
	go test -tags databases -count 1 -run Database ./drivers/source/database ./internal/e2e

soak: ## a thousand faults, on a real HBase, and a backlog of 10 GB; takes a quarter of an hour
	RFGATE_FAULTS=1000 packaging/hbase/hbase.sh with go test -tags hbase -count 1 -timeout 2h -v -run TestFaults ./internal/e2e
	RFGATE_BACKLOG_MB=10000 RFGATE_BACKLOG_OUTAGES=10 go test -count 1 -timeout 2h -v -run TestLargeBacklog ./internal/e2e

test-hbase: ## the tests that use a store, on a real HBase too; needs Java 17 and Maven
	packaging/hbase/hbase.sh with go test -tags hbase -count 1 -p 1 ./internal/store/... ./internal/archive/... ./internal/query/... ./internal/center/recount/...
	packaging/hbase/hbase.sh with go test -tags hbase -count 1 -run 'ImportedFiles|Recording|Outage|Faults|Migrate|OccupancyComes|OnEachRoute' ./internal/e2e

bench: build ## against the OpenTelemetry Collector, in about a quarter of an hour; SWEEPS=DIR plays recordings, and HBASE=1 adds a real HBase
	go build -C internal/bench/peer -ldflags '-s -w' -o $(CURDIR)/bin/peer
	go build -o bin/ ./internal/bench
	$(if $(HBASE),packaging/hbase/hbase.sh with) bin/bench --programs bin $(if $(SWEEPS),--sweeps '$(SWEEPS)') $(BENCH)

hbase: ## a real HBase to try; needs Java 17 and Maven
	@packaging/hbase/hbase.sh run

lint:
	go run $(LINTER) run

vet: ## for every platform that rfgate runs on
	go vet -tags hbase,peers,mounts,databases,packages,browser ./...
	for target in $(TARGETS); do $(FOR_TARGET) go build -o /dev/null $(PROGRAMS:%=./cmd/%) || exit 1; done

types: ## the pages' JSDoc types; needs Node
	npx --yes --package $(TYPESCRIPT) tsc --project internal/pages

clean:
	rm -rf bin dist
