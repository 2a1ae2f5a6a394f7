package rmtp_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"log/slog"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"rfgate/drivers"
	"rfgate/drivers/rmtp"
	"rfgate/drivers/rmtp/rmtpsim"
	"rfgate/internal/frame"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var (
	errEnough = errors.New("enough")
	noon      = time.Date(2024, 3, 15, 12, 0, 0, 0, time.UTC)
)

func scanOf(points int) drivers.Task {
	return drivers.Task{Function: frame.FrequencyScan, Station: "11000001", StartHz: 88e6, StopHz: 88e6 + float64(points-1)*25e3, StepHz: 25e3}
}

// counter is a source whose levels tell their sweep and bin.
type counter struct{ drawn atomic.Int32 }

func level(sweep, bin int) int16 { return int16((sweep*100 + bin) % 30000) }

func (*counter) Points(asked int) int { return asked }

func (c *counter) Sweep(values []int16, _ frame.Segment, _ time.Time) bool {
	sweep := int(c.drawn.Add(1) - 1)
	for bin := range values {
		values[bin] = level(sweep, bin)
	}
	return true
}

func listen(t testing.TB) (net.Listener, drivers.Endpoint) {
	t.Helper()
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	return ln, drivers.Endpoint{Address: "rmtp://" + ln.Addr().String(), Log: slog.New(slog.DiscardHandler)}
}

func simulate(t testing.TB, server *rmtpsim.Server) drivers.Endpoint {
	t.Helper()
	if server.Source == nil {
		server.Source = &counter{}
	}
	ln, endpoint := listen(t)
	done := make(chan error)
	go func() { done <- server.Serve(t.Context(), ln) }()
	t.Cleanup(func() {
		if err := <-done; err != nil {
			t.Errorf("Serve: %v", err)
		}
	})
	return endpoint
}

// script is a server that sends its first part at once and another for each line that it reads.
func script(t *testing.T, hangUp bool, parts ...string) drivers.Endpoint {
	t.Helper()
	ln, endpoint := listen(t)
	var server sync.WaitGroup
	server.Go(func() {
		conn, err := ln.Accept()
		if err != nil {
			return
		}
		defer conn.Close()
		lines := bufio.NewScanner(conn)
		for i, part := range parts {
			if i == 0 || lines.Scan() {
				_, _ = conn.Write([]byte(part))
			}
		}
		if !hangUp {
			<-t.Context().Done()
		}
	})
	t.Cleanup(func() { ln.Close(); server.Wait() })
	return endpoint
}

const greeting = "RMTP:VERSION:01.01\n"

var success = framed(4, "RESULT:SUCCESSED;Info:")

// streaming is a server that accepts the task, sends these packets and hangs up.
func streaming(t *testing.T, packets ...string) drivers.Endpoint {
	t.Helper()
	return script(t, true, greeting, success, success+strings.Join(packets, ""))
}

func pack(values ...any) string {
	var b []byte
	for _, value := range values {
		b, _ = binary.Append(b, binary.LittleEndian, value)
	}
	return string(b)
}

func framed(kind byte, payload string) string { return framedAt(noon, kind, payload) }

func framedAt(at time.Time, kind byte, payload string) string {
	return pack(uint32(0xeeeeeeee), uint16(12+len(payload)), uint16(at.Year()),
		[]byte{byte(at.Month()), byte(at.Day()), byte(at.Hour()), byte(at.Minute()), byte(at.Second())},
		uint16(at.Nanosecond()/1e6), kind) + payload
}

func description(kind byte, startHz int64, points int32) string {
	return framed(6, pack(kind, int16(1), startHz, startHz+int64(points-1)*25000, int64(25000), points))
}

func data(at time.Time, first int, values ...int16) string {
	return framedAt(at, 0, pack(int32(len(values)), int32(first), values))
}

func newReceiver(t testing.TB, endpoint drivers.Endpoint) drivers.Receiver {
	t.Helper()
	receiver, err := rmtp.New(endpoint)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = receiver.Close() })
	return receiver
}

func isData(m *drivers.Measurement) bool { return m.Type == frame.TypeData }

func clone(m *drivers.Measurement) drivers.Measurement {
	kept := *m
	kept.Levels, kept.Bearings, kept.Qualities = slices.Clone(m.Levels), slices.Clone(m.Bearings), slices.Clone(m.Qualities)
	kept.Readings, kept.Audio, kept.Raw = slices.Clone(m.Readings), slices.Clone(m.Audio), slices.Clone(m.Raw)
	return kept
}

// measureUntil returns all that is emitted up to the last one, and checks that each can be stored.
func measureUntil(t *testing.T, receiver drivers.Receiver, task drivers.Task, isLast func(*drivers.Measurement) bool) (got []drivers.Measurement) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	err := receiver.Measure(ctx, task, func(m *drivers.Measurement) error {
		meta, err := frame.NewMeta(frame.Summary{Station: "s"}, m.Setup.Settings)
		if err == nil {
			_, err = m.Append(nil, &meta.Settings)
		}
		if got = append(got, clone(m)); err == nil && isLast(m) {
			return errEnough
		}
		return err
	})
	if !errors.Is(err, errEnough) {
		t.Fatalf("after %d measurements: %v", len(got), err)
	}
	return got
}

func traceOf(endpoint *drivers.Endpoint) (sent, received *bytes.Buffer) {
	buffers := map[bool]*bytes.Buffer{true: {}, false: {}}
	endpoint.Trace = func(sent bool, data []byte) { buffers[sent].Write(data) }
	return buffers[true], buffers[false]
}

// collect measures until it has the limit of data, or the driver fails.
func collect(t *testing.T, endpoint drivers.Endpoint, task drivers.Task, limit int) (got []drivers.Measurement, err error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	err = newReceiver(t, endpoint).Measure(ctx, task, func(m *drivers.Measurement) error {
		if !isData(m) {
			return nil
		}
		if got = append(got, clone(m)); len(got) == limit {
			return errEnough
		}
		return nil
	})
	return got, err
}

func mustCollect(t *testing.T, endpoint drivers.Endpoint, task drivers.Task, count int) []drivers.Measurement {
	t.Helper()
	got, err := collect(t, endpoint, task, count)
	if !errors.Is(err, errEnough) {
		t.Fatalf("after %d of %d sweeps: %v", len(got), count, err)
	}
	return got
}

func wantLevels(t *testing.T, got []drivers.Measurement, want ...[]int16) {
	t.Helper()
	var all [][]int16
	for _, m := range got {
		all = append(all, m.Levels)
	}
	if !slices.EqualFunc(all, want, slices.Equal) {
		t.Errorf("got levels %v, want %v", all, want)
	}
}

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got error %v, want one with %q", err, words)
	}
}

func logOf(endpoint *drivers.Endpoint) *bytes.Buffer {
	var log bytes.Buffer
	endpoint.Log = slog.New(slog.NewTextHandler(&log, nil))
	return &log
}
