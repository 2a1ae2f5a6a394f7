package center

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"rfgate/internal/api"
	"rfgate/internal/center/fleet"
	"rfgate/internal/units"
)

const (
	// silentAfter allows for two lost reports.
	silentAfter = 3 * api.ReportInterval
	// fillingWithin leaves time to drive out to a station.
	fillingWithin = 3 * 24 * time.Hour
	// lossShownFor outlasts a weekend.
	lossShownFor = 4 * 24 * time.Hour
	// A probe of the store answers all health checks for probeKept.
	probeKept, probeTimeout = 2 * time.Second, 5 * time.Second
)

// presence is when each station last made a request of this run of the center.
type presence struct{ seen sync.Map }

func (p *presence) note(station string) { p.seen.Store(station, time.Now()) }

func (p *presence) lastSeen(station string) time.Time {
	seen, _ := p.seen.Load(station)
	at, _ := seen.(time.Time)
	return at
}

func (c *Center) healthOf(stations []fleet.Station, now time.Time) (all []api.StationHealth, _ error) {
	for _, s := range stations {
		last, _, err := c.fleet.LastReport(s.ID)
		if err != nil {
			return nil, err
		}
		config, err := c.configState(s.ID)
		if err != nil {
			return nil, err
		}
		all = append(all, judge(s, last, config, c.presence.lastSeen(s.ID), now))
	}
	return all, nil
}

func judge(s fleet.Station, last fleet.Reported, config api.ConfigState, seen, now time.Time) api.StationHealth {
	h := api.StationHealth{Station: s.ID, Labels: append([]string{}, s.Labels...), Config: config, Reported: last.At, Problems: []api.Problem{}}
	h.LastSeen = slices.MaxFunc([]time.Time{seen, last.At, s.Joined}, time.Time.Compare).UTC()
	problem := func(holds bool, name, detail, remedy string) {
		if holds {
			h.Problems = append(h.Problems, api.Problem{Name: name, Detail: detail, Remedy: remedy})
		}
	}
	problem(!s.Revoked.IsZero(), "revoked", "its credentials were revoked at "+s.Revoked.Format(time.RFC3339),
		"its frames wait at the station; \"rfcenter station revoke --undo\" or a new join code lets them in")
	problem(s.Revoked.IsZero() && s.Joined.IsZero(), "never_joined", "it has not used its join code", "run \"rfgate join CODE\" on the station")
	if len(h.Problems) > 0 {
		h.Health = api.HealthUnused
		return h
	}

	silent, queue := now.Sub(h.LastSeen) > silentAfter, last.Report.Queue
	problem(silent, "station_silent", "nothing has come from it for "+units.FormatDuration(now.Sub(h.LastSeen)),
		"check its power and link; if only the link is down, its frames wait in its queue")
	problem(!silent && last.At.IsZero(), "not_started", "it has joined, but its agent has not reported", "start the agent on the station")
	if !last.At.IsZero() {
		h.Report, h.Problems = &last.Report, append(h.Problems, last.Report.Problems...)
	}
	if queue.BytesPerSecond > 0 {
		seconds := float64(queue.RoomBytes) / queue.BytesPerSecond
		if silent {
			seconds -= now.Sub(h.LastSeen).Seconds()
		}
		h.FullInSeconds = new(math.Round(min(max(seconds, 0), maxCodeLifetime.Seconds())))
		stuck := silent || slices.ContainsFunc(h.Problems, func(p api.Problem) bool { return p.Name == "uplink_down" })
		problem(stuck && seconds < fillingWithin.Seconds(), "queue_filling", "at its last rate, its queue is full in "+fullIn(h),
			"restore the link before then, or fetch the frames with \"rfgate queue export\"")
	}
	problem(!last.LossAt.IsZero() && now.Sub(last.LossAt) < lossShownFor, "frames_lost",
		fmt.Sprintf("it has lost %d frames in all, the last reported %s ago", queue.Dropped, units.FormatDuration(now.Sub(last.LossAt))),
		"\"rfcenter gaps\" says which, and why")
	running := "station.toml alone"
	if config.Running != 0 {
		running = fmt.Sprint("revision ", config.Running)
	}
	problem(config.State == api.ConfigRejected, "config_rejected", fmt.Sprintf("revision %d: %s", config.Revision, config.Reason),
		fmt.Sprintf("%s is running; correct the file and push it again, or keep that with \"rfcenter config rollback --to %d\"", running, config.Running))
	problem(s.MoveTo != "" && h.Report != nil && h.Report.Center != s.MoveTo, "move_pending", "it does not use "+s.MoveTo+" yet",
		"keep the old address working; the station moves once the center answers at the new one")

	h.Health = api.HealthOf(h.Problems)
	return h
}

func fullIn(h api.StationHealth) string {
	if h.FullInSeconds == nil {
		return ""
	}
	return units.FormatDuration(time.Duration(*h.FullInSeconds) * time.Second)
}

func healthCells(h api.StationHealth, zone *time.Location) []cell {
	report := cmp.Or(h.Report, &api.Report{})
	var receivers, problems []string
	for _, r := range report.Receivers {
		receivers = append(receivers, r.Name)
	}
	for _, p := range h.Problems {
		problems = append(problems, p.Name)
	}
	seen, offset, seconds := "never", "", math.NaN()
	if !h.LastSeen.IsZero() {
		seen = units.FormatDuration(time.Since(h.LastSeen)) + " ago"
	}
	var queued, lost, offsetMillis any
	if h.Report != nil {
		queued, lost, offset = int64(report.Queue.Queued), int64(report.Queue.Dropped), report.Clock.Source
		if offset != "unsynced" {
			offset, offsetMillis = fmt.Sprintf("%+.3f s", report.Clock.SystemOffsetMillis/1000), report.Clock.SystemOffsetMillis
		}
	}
	if h.FullInSeconds != nil {
		seconds = *h.FullInSeconds
	}
	return []cell{
		{"station", "STATION", h.Station}, {"name", "", report.Name}, {"health", "HEALTH", h.Health}, {"", "SEEN", seen}, {"last_seen", "", h.LastSeen.In(zone)},
		{"version", "VERSION", report.Version}, {"receivers", "RECEIVERS", strings.Join(receivers, ",")}, {"queued", "QUEUED", queued},
		{"", "FULL IN", fullIn(h)}, {"full_in_s", "", seconds}, {"", "CLOCK", offset}, {"clock_offset_ms", "", offsetMillis}, {"lost", "LOST", lost},
		{"config", "CONFIG", h.Config.State}, {"labels", "LABELS", strings.Join(h.Labels, ",")},
		{"problems", "PROBLEMS", strings.Join(slices.Compact(problems), ",")},
	}
}

// storeProbe asks the store at most once in probeKept, since anyone may ask for the center's health.
type storeProbe struct {
	mu sync.Mutex
	at time.Time
	up bool
}

func (c *Center) storeIsUp() bool {
	p := &c.storeProbe
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.at) > probeKept {
		ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
		defer cancel()
		p.up = c.archive.Ping(ctx) == nil
		p.at = time.Now()
	}
	return p.up && !c.storeState.failing.Load()
}

// ownHealth needs no token, so it gives no detail.
func (c *Center) ownHealth(http.ResponseWriter, *http.Request) (any, error) {
	if !c.storeIsUp() {
		return nil, api.Errorf(http.StatusServiceUnavailable, "the center cannot store frames; its log says why")
	}
	return map[string]string{"health": api.HealthOK}, nil
}
