package probe_test

import (
	"bytes"
	"context"
	"log/slog"
	"net"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"rfgate/drivers"
	"rfgate/drivers/analyser/analysersim"
	"rfgate/internal/probe"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestSettingsThatWereNotPutBackAreReported(t *testing.T) {
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	var serving sync.WaitGroup
	serving.Go(func() { _ = (&analysersim.Server{}).Serve(ctx, ln) })
	unplug := func() { cancel(); serving.Wait() }
	defer unplug()
	var log strings.Builder
	endpoint := drivers.Endpoint{Address: "scpi://" + ln.Addr().String(), Log: slog.New(slog.NewTextHandler(&log, nil))}
	endpoint.Trace = func(sent bool, data []byte) {
		if sent && bytes.Contains(data, []byte("INIT:CONT 1")) { // the last setting to be put back
			unplug()
		}
	}
	result, err := probe.Sweep(t.Context(), endpoint, drivers.Task{StartHz: 88e6, StopHz: 108e6, StepHz: 25e3})
	if err != nil || len(result.Levels) != 801 || !strings.Contains(log.String(), "may not be as it was found") {
		t.Errorf("%d levels, error %v, log %q", len(result.Levels), err, log.String())
	}
}
