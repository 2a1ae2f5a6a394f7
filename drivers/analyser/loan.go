package analyser

import (
	"errors"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"

	"rfgate/internal/durable"
)

const (
	loanFile    = "analyser.json"
	loanVersion = 1
	// edgeToleranceHz is the least span of common analysers: a start above the stop pushes that so far ahead.
	edgeToleranceHz = 100
)

// loan records whose the instrument is, and what it must get back. It outlives a crash.
type loan struct {
	Identity string `json:"identity"`
	// Yielding means that an operator has the instrument. Nothing is owed then.
	Yielding bool `json:"yielding,omitempty"`
	// Found holds the settings before our first change, and Left those after our last.
	Found state `json:"found,omitempty"`
	Left  state `json:"left,omitempty"`
	// EdgesHz are further starts and stops that may be our doing.
	EdgesHz []float64 `json:"edges_hz,omitempty"`
	// Changing is set while settings are on their way, and holds the range that we may tune within.
	Changing *[2]float64 `json:"changing_hz,omitempty"`
}

// Owed reports whether a record in the folder says that an analyser must get something back.
func Owed(stateDir string) bool {
	var l loan
	return stateDir != "" && durable.Load(filepath.Join(stateDir, loanFile), loanVersion, &l) == nil && l.Found != nil
}

func (r *receiver) loadLoan() {
	r.loan = loan{}
	if r.stateDir != "" {
		if err := durable.Load(filepath.Join(r.stateDir, loanFile), loanVersion, &r.loan); err != nil {
			r.loan = loan{}
			if !errors.Is(err, fs.ErrNotExist) {
				r.log.Warn("the analyser's earlier settings are lost; its present ones will be put back instead", "error", err)
			}
		}
	}
	if r.loan.Identity != r.identity { // another instrument is owed nothing
		r.loan = loan{}
	}
}

// record replaces the loan. A full disk must not stop the measuring, so it only warns.
func (r *receiver) record(l loan) {
	l.Identity = r.identity
	r.loan = l
	if r.stateDir == "" {
		return
	}
	path := filepath.Join(r.stateDir, loanFile)
	var err error
	if l.Found == nil && !l.Yielding {
		if err = os.Remove(path); err == nil {
			err = durable.SyncDir(r.stateDir)
		} else if errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
	} else if err = durable.MkdirAll(r.stateDir); err == nil {
		err = durable.Save(path, loanVersion, l)
	}
	if err != nil && !r.diskFailed {
		r.log.Warn("cannot keep the analyser's settings on disk, so a crash would lose them", "error", err)
	}
	r.diskFailed = err != nil
}

// settle records the settings as ours.
func (r *receiver) settle(now state, edgesHz ...float64) {
	r.watched = true
	r.record(loan{Found: r.loan.Found, Left: now, EdgesHz: edgesHz})
}

// foreignChange finds a setting that is not as we can have left it.
func (l *loan) foreignChange(p *Profile, now state) (change changeError, found bool) {
	for _, query := range slices.Sorted(maps.Keys(now)) {
		left, known := l.Left[query]
		ours := !known || now[query] == left
		switch header := headerOf(query); header {
		case p.Headers.Start, p.Headers.Stop:
			ours = ours || l.tunedTo(now.number(header))
		case headerOf(p.Mode):
			ours = ours || l.Changing != nil && (p.inMode(now) || now[query] == l.Found[query])
		default:
			ours = ours || l.Changing != nil && (!l.restoring() || now[query] == l.Found[query]) || p.drifts(header, now)
		}
		if !ours {
			return changeError{query, left, now[query]}, true
		}
	}
	return change, false
}

// restoring reports whether the change on its way leads back to Found, and so to no other value. It tunes within no range.
func (l *loan) restoring() bool { return *l.Changing == [2]float64{} }

func (l *loan) tunedTo(hz float64) bool {
	return l.Changing != nil && hz >= l.Changing[0]-edgeToleranceHz && hz <= l.Changing[1]+edgeToleranceHz ||
		slices.ContainsFunc(l.EdgesHz, func(edge float64) bool { return math.Abs(edge-hz) <= edgeToleranceHz })
}
