package tinysa

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"

	"rfgate/internal/durable"
)

const (
	journalFile    = "tinysa.json"
	journalVersion = 1
)

// undo holds the commands that put back what was changed.
type undo struct {
	Display     string `json:"display,omitempty"`
	RBW         string `json:"rbw,omitempty"`
	Attenuation string `json:"attenuation,omitempty"`
	Pause       string `json:"pause,omitempty"`
	// AttenuationDB is what a task that gives none returns to.
	AttenuationDB int `json:"attenuation_db,omitempty"`
}

// journal is what outlives a crash.
type journal struct {
	Device string `json:"device"`
	Undo   undo   `json:"undo"`
	// Yielding means that an operator has the instrument.
	Yielding bool `json:"yielding,omitempty"`
}

// recall takes over what an earlier run owed. A display that sweeps again
// has had an operator or a restart since, and is owed nothing.
func (r *receiver) recall(ctx context.Context) error {
	if r.noted != nil || r.endpoint.StateDir == "" {
		return nil
	}
	var j journal
	if err := durable.Load(filepath.Join(r.endpoint.StateDir, journalFile), journalVersion, &j); err != nil {
		if j = (journal{}); !errors.Is(err, fs.ErrNotExist) {
			r.endpoint.Log.Warn("the tinySA's earlier settings are lost; its present ones will be put back instead", "error", err)
		}
	}
	if j.Device == r.device {
		now, err := r.shell.state(ctx)
		if err != nil {
			return err
		}
		if !now.sweeping {
			r.undo = j.Undo
		}
		if j.Yielding {
			_ = r.yield.Begin("") // it began before this process did
		}
	}
	r.noted = &j
	return nil
}

// note saves what is owed, before the change that it covers. A full disk must not stop the measuring, so it only warns.
func (r *receiver) note() {
	j := journal{Device: r.device, Undo: r.undo, Yielding: r.yield.Active()}
	if r.noted == nil || *r.noted == j {
		return
	}
	err := durable.MkdirAll(r.endpoint.StateDir)
	if err == nil {
		err = durable.Save(filepath.Join(r.endpoint.StateDir, journalFile), journalVersion, j)
	}
	if err == nil {
		*r.noted = j
	} else if !r.diskFailed {
		r.endpoint.Log.Warn("cannot keep the tinySA's settings on disk, so a crash would lose them", "error", err)
	}
	r.diskFailed = err != nil
}
