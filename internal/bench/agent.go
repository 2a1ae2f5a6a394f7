package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"rfgate/agent"
	"rfgate/drivers/rmtp/rmtpsim"
	"rfgate/internal/api"
	"rfgate/internal/backoff"
	"rfgate/internal/center/identity"
	"rfgate/internal/frame"
	"rfgate/uplink"
)

const stationID = "51010001"

const stationTOML = `station = %q
data_dir = "data"
listen = "127.0.0.1:0"

[[receiver]]
name = "rx1"
address = "rmtp://%s"

[[task]]
name = "fm"
%s
`

// station is an agent with its defaults, which a simulator feeds over RMTP.
type station struct {
	*feed
	process
	dir string
}

func (b *bench) withStation(ctx context.Context, l load, code api.JoinCode, use func(station) error) error {
	dir, err := os.MkdirTemp("", "rfgate-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	listener, err := net.Listen("tcp", loopback)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s := station{feed: newFeed(l), dir: dir}
	sim := &rmtpsim.Server{Source: rmtpFeed{s.feed, ctx, sync.OnceFunc(func() { close(s.ended) })}, Interval: l.every}
	go func() { _ = sim.Serve(ctx, gathering{listener}) }()

	task := fmt.Sprintf("function = 'FSCAN'\nstart = 88000000\nstop = %d\nstep = 12500", 88_000_000+12_500*(l.points-1))
	if l.readings {
		task = "function = 'FIXFQ'\nfrequency = 97100000"
	}
	if err := os.WriteFile(s.config(), fmt.Appendf(nil, stationTOML, stationID, listener.Addr(), task), 0o600); err != nil {
		return err
	}
	if _, err := uplink.Join(ctx, code, stationID, filepath.Join(dir, "data")); err != nil {
		return err
	}
	if s.process, err = b.start("rfgate", "run", "--config", s.config()); err != nil {
		return err
	}
	defer s.stop()
	if err := await(ctx, "the agent delivers", func() bool { return s.status(ctx).Delivered > 0 }); err != nil {
		return err
	}
	return use(s)
}

func (s station) config() string { return filepath.Join(s.dir, "station.toml") }

// status is empty while the agent does not answer.
func (s station) status(ctx context.Context) (status agent.Status) {
	if cfg, err := agent.LoadConfig(s.config()); err == nil {
		status, _ = agent.Connect(cfg).Status(ctx)
	}
	return status
}

// throughAgent relays into a sink that speaks TLS, counts the measurements and keeps nothing.
func (b *bench) throughAgent(ctx context.Context, l load) (o outcome, _ error) {
	dir, err := os.MkdirTemp("", "rfgate-bench-")
	if err != nil {
		return o, err
	}
	defer os.RemoveAll(dir)
	authority, err := identity.Create(dir)
	if err != nil {
		return o, err
	}
	wire, err := newMeter()
	if err != nil {
		return o, err
	}
	var arrived atomic.Int64
	sink := &http.Server{Handler: agentSink(&arrived), TLSConfig: authority.TLSConfig(nil, nil), ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	defer sink.Close()
	go func() { _ = sink.ServeTLS(wire, "", "") }()
	code := api.JoinCode{Token: api.Token{Pin: authority.Pin()}, Station: stationID, Addresses: []string{wire.Addr().String()}}
	err = b.withStation(ctx, l, code, func(s station) (err error) {
		before := s.status(ctx).AddedBytes
		o, err = s.measure(ctx, s.process, wire, arrived.Load)
		o.queueBytes = s.status(ctx).AddedBytes - before
		return err
	})
	return o, err
}

func agentSink(arrived *atomic.Int64) http.HandlerFunc {
	type scratch struct {
		body   bytes.Buffer
		frames []frame.Frame
		metas  frame.MetaCache
	}
	scratches := sync.Pool{New: func() any { return new(scratch) }}
	return func(w http.ResponseWriter, r *http.Request) {
		s := scratches.Get().(*scratch)
		defer scratches.Put(s)
		s.body.Reset()
		_, err := s.body.ReadFrom(r.Body)
		var reply any = api.TimeReply{UnixMicro: time.Now().UnixMicro()}
		switch r.URL.Path {
		case api.ConfigPollPath:
			<-r.Context().Done()
		case api.BatchesPath:
			s.frames, err = frame.DecodeBatch(s.frames[:0], s.body.Bytes(), &s.metas)
			measurements := int64(0)
			for i := range s.frames {
				if s.frames[i].Type == frame.TypeData {
					measurements++
				}
			}
			arrived.Add(measurements)
			reply = api.Receipt{Stored: len(s.frames)}
		}
		if err != nil {
			w.WriteHeader(http.StatusBadRequest)
		}
		_ = json.NewEncoder(w).Encode(reply) // the agent asks again
	}
}

// rates are the frames a second that are accepted and delivered, once the batches have grown.
func (s station) rates(ctx context.Context, length time.Duration) (accepted, delivered float64) {
	backoff.Sleep(ctx, time.Second)
	before, began := s.status(ctx), time.Now()
	backoff.Sleep(ctx, length)
	after, seconds := s.status(ctx), time.Since(began).Seconds()
	return float64(after.Accepted-before.Accepted) / seconds, float64(after.Delivered-before.Delivered) / seconds
}
