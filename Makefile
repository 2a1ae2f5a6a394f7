export CGO_ENABLED := 0

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
LINTER  := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
TARGETS ?= linux/arm64 linux/arm windows/amd64 windows/386

.PHONY: build demo test test-peers test-mounts test-databases soak test-hbase hbase lint vet clean

build: ## bin/rfgate and bin/rfcenter
	go build -trimpath -ldflags '-s -w -X rfgate/internal/cli.Version=$(VERSION)' -o bin/ ./cmd/...

demo: build ## a center and three simulated stations
	@bin/rfcenter demo

test: ## everything that needs only Go
	go test ./...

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
	packaging/hbase/hbase.sh with go test -tags hbase -count 1 -run 'ImportedFiles|Recording|Outage|Faults|Migrate|OccupancyComes' ./internal/e2e

hbase: ## a real HBase to try; needs Java 17 and Maven
	@packaging/hbase/hbase.sh run

lint:
	go run $(LINTER) run

vet: ## for every platform that rfgate runs on
	go vet -tags hbase,peers,mounts,databases ./...
	for target in $(TARGETS); do GOOS=$${target%/*} GOARCH=$${target#*/} go build ./cmd/... || exit 1; done

clean:
	rm -rf bin
