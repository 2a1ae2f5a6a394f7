package tinysa

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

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
	// Left has the states that our scans leave, one a line. It is empty while a new one is on its way.
	Left string `json:"left,omitempty"`
	// Yielding means that an operator has the instrument.
	Yielding bool `json:"yielding,omitempty"`
}

// Owed reports whether a record in the folder says that a tinySA must get something back.
func Owed(stateDir string) bool {
	var j journal
	return stateDir != "" && durable.Load(filepath.Join(stateDir, journalFile), journalVersion, &j) == nil && j.Undo != undo{}
}

// spareOperator drops the settings that are owed, if they are not as we left them. The display is still set sweeping.
func (r *receiver) spareOperator(now state) {
	if r.left != "" && !slices.Contains(strings.Split(r.left, "\n"), fmt.Sprint(now)) {
		r.undo, r.left = undo{Pause: r.undo.Pause}, ""
	}
}

// expect notes what the instrument may look like under a plan. Plans that take turns write nothing.
func (r *receiver) expect(p plan) {
	if r.left = ""; r.leftBy[p] != "" {
		r.left = strings.Join(slices.Sorted(maps.Values(r.leftBy)), "\n")
	}
	r.note()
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
			r.undo, r.left = j.Undo, j.Left
			r.spareOperator(now)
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
	j := journal{Device: r.device, Undo: r.undo, Left: r.left, Yielding: r.yield.Active()}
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
