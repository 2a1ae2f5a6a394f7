package main

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/encoding/protowire"
)

// The collector syncs its queue and retries for ever, as rfgate does. It has no TLS, and makes no statistics.
const collectorYAML = `receivers:
  otlp:
    protocols:
      http:
        endpoint: %q
extensions:
  file_storage:
    directory: %q
    fsync: true
exporters:
  otlp_http:
    endpoint: "http://%s"
    compression: %s
    sending_queue:
      storage: file_storage
      queue_size: 100000
    retry_on_failure:
      max_elapsed_time: 0
service:
  extensions: [file_storage]
  pipelines:
    logs:
      receivers: [otlp]
      exporters: [otlp_http]
  telemetry:
    metrics:
      level: none
`

const (
	feeders = 4
	// readingBytes is the size of a FIXFQ reading over RMTP, without its header.
	readingBytes = 22
)

// setting is one way to run the collector.
type setting struct {
	compression string
	// batch is the sweeps in a request, which their sender gathers for it at no cost.
	batch int
}

func (s setting) String() string { return fmt.Sprintf("%s, %d a request", s.compression, s.batch) }

func (b *bench) throughCollector(ctx context.Context, l load, s setting) (o outcome, _ error) {
	dir, err := os.MkdirTemp("", "rfgate-bench-")
	if err != nil {
		return o, err
	}
	defer os.RemoveAll(dir)
	wire, err := newMeter()
	if err != nil {
		return o, err
	}
	var arrived atomic.Int64
	sink := &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if _, err := io.Copy(io.Discard, r.Body); err == nil {
			arrived.Add(int64(s.batch))
		}
	})}
	defer sink.Close()
	go func() { _ = sink.Serve(wire) }()

	address, err := freeAddress()
	if err != nil {
		return o, err
	}
	config := filepath.Join(dir, "collector.yaml")
	if err := os.WriteFile(config, fmt.Appendf(nil, collectorYAML, address, dir, wire.Addr(), s.compression), 0o600); err != nil {
		return o, err
	}
	collector, err := b.start("peer", "--config", config)
	if err != nil {
		return o, err
	}
	defer collector.stop()
	err = await(ctx, "the collector listens", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	if err != nil {
		return o, err
	}
	f, requests := newFeed(l), requestsOf(l, s.batch)
	running, ctx := errgroup.WithContext(ctx)
	running.Go(func() error { return f.post(ctx, "http://"+address+"/v1/logs", requests, s.batch) })
	running.Go(func() (err error) {
		o, err = f.measure(ctx, collector, wire, arrived.Load)
		return err
	})
	err = running.Wait()
	return o, err
}

func (f *feed) post(ctx context.Context, url string, requests [][]byte, batch int) error {
	defer close(f.ended)
	select {
	case <-f.begun:
	case <-ctx.Done():
	}
	transport, pace := &http.Transport{MaxIdleConnsPerHost: feeders}, time.Tick(f.every)
	defer transport.CloseIdleConnections()
	var feeding errgroup.Group
	for range feeders {
		feeding.Go(func() error {
			for !f.over.Load() {
				if pace != nil {
					<-pace
				}
				body := requests[int(f.fed.Add(int64(batch)))/batch%len(requests)]
				request, _ := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
				request.Header.Set("Content-Type", "application/x-protobuf")
				response, err := transport.RoundTrip(request)
				if err != nil {
					return err
				}
				_, _ = io.Copy(io.Discard, response.Body)
				if _ = response.Body.Close(); response.StatusCode != http.StatusOK {
					return fmt.Errorf("the collector answers %s", response.Status)
				}
			}
			return nil
		})
	}
	return feeding.Wait()
}

// requestsOf encodes a load as OTLP: a log record for each sweep, with its time and its levels as bytes.
func requestsOf(l load, batch int) (requests [][]byte) {
	const resourceLogs, scopeLogs, logRecords, timeUnixNano, body, bytesValue = 1, 2, 2, 1, 5, 7
	field := func(dst []byte, number protowire.Number, content []byte) []byte {
		return protowire.AppendBytes(protowire.AppendTag(dst, number, protowire.BytesType), content)
	}
	for first := 0; first == 0 || first+batch <= l.sweeps(); first += batch {
		var records []byte
		for n := first; n < first+batch; n++ {
			levels, _ := binary.Append(nil, binary.LittleEndian, l.sweep(n))
			if l.readings {
				levels = append(levels[:2], make([]byte, readingBytes-2)...)
			}
			record := protowire.AppendFixed64(protowire.AppendTag(nil, timeUnixNano, protowire.Fixed64Type), uint64(time.Now().UnixNano()))
			records = field(records, logRecords, field(record, body, field(nil, bytesValue, levels)))
		}
		requests = append(requests, field(nil, resourceLogs, field(nil, scopeLogs, records)))
	}
	return requests
}
