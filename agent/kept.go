package agent

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rfgate/agent/config"
	"rfgate/internal/api"
	"rfgate/internal/durable"
)

const (
	// The state is kept twice, since a station that is cut off cannot ask for it again.
	pushedFile, pushedCopyFile = "pushed.json", "pushed-copy.json"
	pushedVersion              = 1
	// maxKeptPushes bounds the file when one untried push follows another.
	maxKeptPushes = 4
	// maxUntriedCrashes tells a task that brings the agent down from a power cut.
	maxUntriedCrashes = 3
	// maxReasonBytes holds a dozen mistakes.
	maxReasonBytes = 2000
)

// keptPushes is all that a station remembers of what its center has pushed.
type keptPushes struct {
	// Push and Revision are those of the last offer. Rejection is empty unless it was rejected.
	Push      string `json:"push"`
	Revision  uint64 `json:"revision"`
	Rejection string `json:"rejection,omitempty"`
	// Pushes has the one in force last, and before it those to go back to. Before them all is station.toml alone.
	Pushes []keptPush `json:"pushes"`
	// Runs counts the runs with something unproven that have neither stopped cleanly nor lasted.
	Runs int `json:"runs"`
}

type keptPush struct {
	Push     string `json:"push"`
	Revision uint64 `json:"revision"`
	Text     string `json:"text"`
	OnTrial  bool   `json:"on_trial,omitempty"`
	// Unproven are the tasks that have not measured since the push changed them.
	Unproven []string `json:"unproven,omitempty"`
	// Worked are the receivers that were not failing until the push changed how they are reached.
	Worked []string `json:"worked,omitempty"`
}

// PushName is what messages and sources call a pushed file.
func PushName(revision uint64) string { return fmt.Sprintf("revision %d", revision) }

func (p *keptPush) over(local *config.Config) (*config.Config, error) {
	return config.Overlay(local, PushName(p.Revision), []byte(p.Text), checks)
}

// loadPushes returns nothing, and no error, where nothing was ever pushed.
func loadPushes(dataDir string) (_ keptPushes, failure error) {
	for _, name := range []string{pushedFile, pushedCopyFile} {
		var k keptPushes
		if err := durable.Load(filepath.Join(dataDir, name), pushedVersion, &k); err == nil {
			return k, nil
		} else if !errors.Is(err, fs.ErrNotExist) {
			failure = err
		}
	}
	return keptPushes{}, failure
}

func (k *keptPushes) save(dataDir string) error {
	if err := durable.Save(filepath.Join(dataDir, pushedFile), pushedVersion, k); err != nil {
		return err
	}
	if spare := filepath.Join(dataDir, pushedCopyFile); durable.Save(spare, pushedVersion, k) != nil {
		_ = os.Remove(spare) // none is better than an old one
	}
	return nil
}

// top is the push in force, or nil.
func (k *keptPushes) top() *keptPush {
	if len(k.Pushes) == 0 {
		return nil
	}
	return &k.Pushes[len(k.Pushes)-1]
}

func (k *keptPushes) unproven() bool { return k.top() != nil && len(k.top().Unproven) > 0 }

// with returns the state once a push is on trial, and leaves k as it is.
func (k *keptPushes) with(p keptPush) keptPushes {
	pushes := append(slices.Clone(k.Pushes), p)
	if len(pushes) > maxKeptPushes {
		pushes = slices.Delete(pushes, 1, 2) // the first may be the only one that is proven
	}
	return keptPushes{Push: p.Push, Revision: p.Revision, Pushes: pushes, Runs: 1}
}

// reject drops the push in force.
func (k *keptPushes) reject(reason string) {
	if p := k.top(); p.Push == k.Push {
		k.Rejection = reason
	} else {
		k.Rejection = shortened(fmt.Sprintf("%s; then %s was rejected too: %s", k.Rejection, PushName(p.Revision), reason))
	}
	k.Pushes = k.Pushes[:len(k.Pushes)-1]
}

// afterCrash rejects what may have ended the last run, and returns the latest such push.
func (k *keptPushes) afterCrash() (rejected *keptPush) {
	if k.Runs == 0 || !k.unproven() {
		return nil
	}
	suspect := *k.top()
	switch {
	case suspect.OnTrial:
		for k.top() != nil && k.top().OnTrial {
			k.reject("the agent crashed or lost power during the trial; push it again if that had another cause")
		}
	case k.Runs >= maxUntriedCrashes:
		k.reject(fmt.Sprintf("the agent crashed or lost power %d times in a row while tasks were untried; push it again if that had another cause", k.Runs))
	default:
		return nil
	}
	k.Runs = 0
	return &suspect
}

// configure returns what is to run. If the push in force does not fit, that is local, and unfit says why.
func (k *keptPushes) configure(local *config.Config) (cfg *config.Config, unfit error) {
	p := k.top()
	if p == nil {
		return local, nil
	}
	cfg, err := p.over(local)
	if err != nil {
		return local, fmt.Errorf("%s does not fit %s as it is now, so that file runs alone: %w", PushName(p.Revision), local.Path, err)
	}
	return cfg, nil
}

// state is what the center is told. The remark is the reason of a push that has not been rejected.
func (k *keptPushes) state(unfit error, remark string) api.ConfigState {
	s, p := api.ConfigState{State: api.ConfigApplied, Revision: k.Revision, Reason: remark}, k.top()
	if p != nil && unfit == nil {
		s.Running = p.Revision
	}
	switch {
	case k.Push == "":
		s.State = api.ConfigNone
	case k.Rejection != "":
		s.State, s.Reason = api.ConfigRejected, k.Rejection
	case unfit != nil:
		s.State, s.Reason = api.ConfigRejected, unfit.Error()
	case p != nil && p.OnTrial:
		s.State, s.Reason = api.ConfigPending, ""
	case k.unproven():
		s.State = api.ConfigUntried
	}
	s.Reason = shortened(s.Reason)
	return s
}

func shortened(reason string) string {
	if len(reason) <= maxReasonBytes {
		return reason
	}
	return strings.ToValidUTF8(reason[:maxReasonBytes], "") + "..."
}

// WithPush lays the push that the station keeps over local, and returns its revision, which is 0 for none.
// After an error, the agent would run on local alone.
func WithPush(local *config.Config) (cfg *config.Config, revision uint64, err error) {
	k, err := loadPushes(local.DataDir)
	if err != nil {
		return local, 0, fmt.Errorf("the pushed configuration cannot be read: %w", err)
	}
	cfg, err = k.configure(local)
	return cfg, k.state(err, "").Running, err
}
