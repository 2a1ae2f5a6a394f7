package agent

import (
	"context"
	"runtime"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"rfgate/internal/api"
	"rfgate/internal/backoff"
)

const (
	// quickReports may come before their time, when something has changed. A flapping receiver then costs a metered link little.
	quickReports = 20
	// reportedLines fit a slow link within reportTimeout.
	reportedLines = 100
	reportTimeout = 45 * time.Second
	// intakePeriod takes in tasks that run only by night.
	intakePeriod = 24 * time.Hour
)

// report tells the center of the station's health and log, until ctx ends.
func (a *agent) report(ctx context.Context, log *unsentLog) {
	allowance := rate.NewLimiter(rate.Every(api.ReportInterval/2), quickReports)
	var intake *intakeRate
	var last api.Report
	var due, notBefore time.Time
	complained := false
	for failures := 0; backoff.Sleep(ctx, lookInterval); {
		if added := a.queue.Stats().AddedBytes; intake == nil && added > 0 { // the first files' own size is no rate
			intake = newIntakeRate(added, time.Now())
		}
		if _, err := a.center.URL(); err != nil || time.Now().Before(notBefore) {
			continue
		}
		status := a.status()
		report := reportOf(status)
		report.Center, report.Log = a.center.Address(), log.oldest(reportedLines, a.recorder.now())
		if time.Now().Before(due) && (!differs(report, last) || !allowance.Allow()) {
			continue
		}
		report.UptimeSeconds = time.Since(a.started).Round(time.Second).Seconds()
		if intake != nil {
			report.Queue.BytesPerSecond = intake.at(status.AddedBytes, time.Now())
		}
		var reply api.ReportReply
		attempt, cancel := context.WithTimeout(ctx, reportTimeout)
		err := a.center.Call(attempt, api.ReportsPath, report, &reply)
		if cancel(); err != nil {
			failures++
			due, notBefore = time.Time{}, time.Now().Add(backoff.Delay(failures, time.Second, api.ReportInterval/2))
			continue
		}
		log.forget(report.Log)
		// The jitter spreads a fleet that came back all at once.
		last, failures, due = report, 0, time.Now().Add(backoff.Delay(1, api.ReportInterval, api.ReportInterval))
		err = a.center.Learn(ctx, reply)
		if err != nil && !complained && ctx.Err() == nil {
			a.log.Warn("the center's addresses stay as they are; trying again with every report", "error", err)
		} else if address := a.center.Address(); err == nil && address != report.Center {
			a.log.Info("moved to another address of the center", "address", address)
		}
		complained = err != nil
	}
}

func differs(now, last api.Report) bool {
	return len(now.Log) > 0 || now.Center != last.Center || now.Queue.Dropped != last.Queue.Dropped || now.Clock.Source != last.Clock.Source ||
		!slices.EqualFunc(now.Problems, last.Problems, func(a, b api.Problem) bool { return a.Name == b.Name })
}

func reportOf(s Status) api.Report {
	r := api.Report{
		Station: s.Station, Name: s.Name, Version: s.Version, Platform: runtime.GOOS + "/" + runtime.GOARCH,
		Queue:     api.QueueReport{Accepted: s.Accepted, Delivered: s.Delivered, Queued: s.Queued, Dropped: s.Dropped, DiskBytes: s.DiskBytes, RoomBytes: s.RoomBytes},
		Clock:     api.ClockReport{Source: s.Clock.Source, UncertaintyMillis: s.Clock.UncertaintyMillis, SystemOffsetMillis: s.Clock.SystemOffsetMillis},
		Receivers: []api.ReceiverReport{}, Problems: []api.Problem{},
	}
	for _, p := range s.Problems {
		r.Problems = append(r.Problems, api.Problem(p))
	}
	for _, receiver := range s.Receivers {
		tasks := []api.TaskReport{}
		for _, t := range receiver.Tasks {
			tasks = append(tasks, api.TaskReport{Name: t.Name, Function: string(t.Function), State: t.State})
		}
		r.Receivers = append(r.Receivers, api.ReceiverReport{Name: receiver.Name, Address: receiver.Address, Device: receiver.Device, Tasks: tasks})
	}
	return r
}

// intakeRate finds how fast the queue would grow in an outage.
type intakeRate struct{ day, hour [2]intakeSample }

type intakeSample struct {
	bytes int64
	at    time.Time
}

func newIntakeRate(bytes int64, now time.Time) *intakeRate {
	first := intakeSample{bytes, now}
	return &intakeRate{day: [2]intakeSample{first, first}, hour: [2]intakeSample{first, first}}
}

// at takes the faster of the last day or two and the last hour or two, so that a new task shows soon.
func (r *intakeRate) at(bytes int64, now time.Time) float64 {
	over := func(samples *[2]intakeSample, period time.Duration) float64 {
		if now.Sub(samples[1].at) >= period {
			samples[0], samples[1] = samples[1], intakeSample{bytes, now}
		}
		return float64(bytes-samples[0].bytes) / max(now.Sub(samples[0].at).Seconds(), 1)
	}
	return max(over(&r.day, intakePeriod), over(&r.hour, time.Hour))
}
