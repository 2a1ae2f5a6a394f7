package agent

import (
	"cmp"
	"fmt"
	"path/filepath"
	"time"

	"rfgate/agent/clock"
	"rfgate/agent/config"
	"rfgate/buffer"
	"rfgate/internal/api"
	"rfgate/internal/cli"
	"rfgate/internal/frame"
	"rfgate/internal/units"
	"rfgate/uplink"
)

// Status is a running agent's state.
type Status struct {
	Station string    `json:"station"`
	Name    string    `json:"name,omitempty"`
	Version string    `json:"version"`
	Started time.Time `json:"started"`
	// Page is the address of the technician's page. Control fills it in.
	Page string `json:"page,omitempty"`
	buffer.Stats
	Uplink    UplinkStatus     `json:"uplink"`
	Clock     clock.Status     `json:"clock"`
	Receivers []ReceiverStatus `json:"receivers"`
	Config    ConfigStatus     `json:"config"`
	// Problems is empty when all is well.
	Problems []Problem `json:"problems"`
}

// ConfigStatus is how the last push fared, and where each setting in force was written.
type ConfigStatus struct {
	api.ConfigState
	// Disabled are the tasks with enabled = false.
	Disabled []string        `json:"disabled,omitempty"`
	Sources  []config.Source `json:"sources"`
}

// UplinkStatus is where frames go, and whether they get there.
type UplinkStatus struct {
	URL string `json:"url"`
	uplink.Status
}

// ReceiverStatus is one receiver and its tasks.
type ReceiverStatus struct {
	Name    string       `json:"name"`
	Address string       `json:"address"`
	Device  string       `json:"device,omitempty"`
	Tasks   []TaskStatus `json:"tasks"`
	// SkippedBytes came from the receiver in this run, and made no sense.
	SkippedBytes uint64    `json:"skipped_bytes"`
	PausedUntil  time.Time `json:"paused_until,omitzero"`
}

// TaskStatus is one task in this run of the agent.
type TaskStatus struct {
	Name         string         `json:"name"`
	Function     frame.Function `json:"function"`
	State        string         `json:"state"`
	Error        string         `json:"error,omitempty"`
	Measurements uint64         `json:"measurements"`
	LastMeasured time.Time      `json:"last_measured,omitzero"`
}

// The states of a task.
const (
	stateStarting  = "starting"
	stateMeasuring = "measuring"
	stateWaiting   = "waiting"
	statePaused    = "paused"
	stateEnded     = "ended"
	stateSilent    = "silent"
	stateFailing   = "failing"
	stateRefused   = "refused"
	stateHeld      = "held"
)

// Problem is a named condition that needs attention, or may.
type Problem struct {
	Name   string `json:"name"`
	Detail string `json:"detail"`
	Remedy string `json:"remedy"`
}

var taskProblems = map[string]Problem{
	stateFailing: {Name: "receiver_unreachable", Remedy: "check its power, cable and address; the agent reconnects by itself"},
	stateSilent:  {Name: "receiver_silent", Remedy: "check the receiver, and any firewall on its data stream; the agent reopens it by itself"},
	stateRefused: {Name: "task_refused", Remedy: "correct the task on the station's page, in a push, or in station.toml and run rfgate reload"},
	stateHeld:    {Name: "receiver_held", Remedy: "none is needed; the task resumes when the receiver is free"},
}

func (a *agent) status() Status {
	now := a.inForce.Load()
	s := Status{
		Config:  ConfigStatus{now.poll.ConfigState, now.config.Disabled, now.config.Sources},
		Station: a.config.Station, Name: now.config.Name, Version: cli.Version, Started: a.started.UTC(), Stats: a.queue.Stats(),
		Uplink: UplinkStatus{URL: a.config.UplinkURL}, Clock: a.clock.Status(), Receivers: []ReceiverStatus{}, Problems: []Problem{},
	}
	problem := func(holds bool, name, detail, remedy string) {
		if holds {
			s.Problems = append(s.Problems, Problem{name, detail, remedy})
		}
	}
	if a.uplink != nil {
		s.Uplink.Status = a.uplink.Status()
	}
	var joinErr error
	if s.Uplink.URL == "" {
		s.Uplink.URL, joinErr = a.center.URL()
	}
	problem(joinErr != nil, "not_joined", fmt.Sprint(joinErr), "frames wait in the queue until then; no restart is needed")
	remedy := "check the link and the center"
	if s.Uplink.ShutOut {
		remedy = "the link works; ask the center's admin to let this station in again, or for a code for rfgate join"
	}
	problem(joinErr == nil && s.Uplink.Error != "", "uplink_down", s.Uplink.Error, remedy+"; frames wait in the queue and are retried for ever")
	problem(!a.clock.Synced(), "clock_unsynced", "no source has given the time since this boot: "+cmp.Or(s.Clock.Error, "none has been reached"),
		"join a center, or set [clock] servers; queued frames are corrected at the first sync of this boot")
	problem(a.clock.Synced() && s.Clock.Quarrel, "clock_sources_disagree", s.Clock.Error, "correct or remove the server that is wrong")
	problem(s.DiskError != "", "disk_failing", s.DiskError, "free or replace the disk; until then new frames wait only in memory")
	problem(s.NearlyFull && s.RoomBytes < s.DiskBytes, "queue_full", "the queue has room for only "+units.FormatBytes(s.RoomBytes)+" more; the oldest raw frames then go",
		"restore the link, free the disk or raise [queue] max_size")
	if refused := a.setAside(buffer.RefusedFolder); len(refused) > 0 {
		problem(true, "frames_set_aside", filepath.Dir(refused[0])+" holds frames that could not be stored", "the gap records at the center say why; import the files there, or delete them")
	}
	problem(now.unfit != nil, "push_unfit", shortened(fmt.Sprint(now.unfit)), "correct station.toml and run rfgate reload, or have the center push a file that fits")
	for _, r := range now.runners {
		receiver := r.status()
		s.Receivers = append(s.Receivers, receiver)
		s.Problems = append(s.Problems, r.fileProblems(a.clock.Synced())...)
		for _, t := range receiver.Tasks {
			if problem, is := taskProblems[t.State]; is {
				problem.Detail = fmt.Sprintf("%s, task %s: %s", receiver.Name, t.Name, t.Error)
				s.Problems = append(s.Problems, problem)
			}
		}
	}
	return s
}
