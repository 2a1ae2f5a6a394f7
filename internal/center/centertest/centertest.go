// Package centertest runs a real center, on loopback, for tests.
package centertest

import (
	"bytes"
	"context"
	"encoding/json"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"rfgate/internal/api"
	"rfgate/internal/center"
	"rfgate/internal/frame"
	"rfgate/internal/testkit"
)

// Center keeps its folder and port across Stop and Start.
type Center struct {
	Options center.Options
	Admin   *api.Client
	// Stop returns once the center has closed. The end of the test calls it too.
	Stop func()

	t *testing.T
}

// New starts a center on the embedded store, unless adjust says otherwise.
func New(t *testing.T, adjust ...func(*center.Options)) *Center {
	c := &Center{t: t, Options: center.Options{DataDir: t.TempDir(), Listen: testkit.FreeAddress(t), Log: testkit.Log(t)}}
	for _, change := range adjust {
		change(&c.Options)
	}
	c.Start()
	t.Cleanup(func() { c.Stop() })
	return c
}

// Start starts a stopped center again.
func (c *Center) Start() {
	server, err := center.Open(c.Options)
	testkit.Must(c.t, err)
	c.Admin, err = center.LocalClient(c.Options.DataDir)
	testkit.Must(c.t, err)
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- server.Serve(ctx) }()
	c.Stop = sync.OnceFunc(func() {
		c.Admin.Close()
		cancel()
		testkit.Must(c.t, <-done)
	})
	// Once it answers, it answers NTP too.
	testkit.Must(c.t, c.Admin.Call(ctx, api.CallerPath, nil, &api.TokenInfo{}))
}

// Code returns a new join code.
func (c *Center) Code(station string) api.JoinCode {
	var reply api.AddStationReply
	testkit.Must(c.t, c.Admin.Call(c.t.Context(), api.StationsPath, api.AddStationRequest{Station: station}, &reply))
	code, err := api.ParseJoinCode(reply.Code)
	testkit.Must(c.t, err)
	return code
}

// Line is a line of "rfcenter frames --format json", read without any of the center's code.
type Line struct {
	Time                              time.Time
	ID, Station, Task, Function, Unit string
	Device, Clock, Text               string
	DataType                          int       `json:"data_type"`
	StartHz                           float64   `json:"start_hz"`
	StepHz                            float64   `json:"step_hz"`
	DeviceTime                        string    `json:"device_time"`
	FrequencyHz                       float64   `json:"frequency_hz"`
	FrequenciesHz                     []float64 `json:"frequencies_hz"`
	MaxHoldSeconds                    float64   `json:"max_hold_s"`
	UncertaintyMillis                 float64   `json:"clock_uncertainty_ms"`
	Levels, Bearings                  []*float64
	Readings                          map[string]*float64
	Audio                             []byte `json:"audio_base64"`
	Segments                          []frame.Segment
	Position                          *frame.Position
	Gap                               *frame.Gap
}

// ParseLines reads JSON lines.
func ParseLines(t testing.TB, text []byte) (lines []Line) {
	t.Helper()
	for object := range bytes.Lines(text) {
		var line Line
		testkit.Must(t, json.Unmarshal(object, &line))
		lines = append(lines, line)
	}
	return lines
}

// Frames returns a station's frames, narrowed by parameters such as "task=fm".
func (c *Center) Frames(station string, parameters ...string) []Line {
	c.t.Helper()
	query, err := url.ParseQuery(strings.Join(parameters, "&"))
	testkit.Must(c.t, err)
	query.Set("station", station)
	var text bytes.Buffer
	_, err = c.Admin.Stream(c.t.Context(), api.FramesPath, query, &text)
	testkit.Must(c.t, err)
	return ParseLines(c.t, text.Bytes())
}
