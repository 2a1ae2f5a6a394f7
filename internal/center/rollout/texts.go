package rollout

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"rfgate/agent/config"
	"rfgate/internal/api"
	"rfgate/internal/center/fleet"
)

// running returns what is in force at a station, which is the zero value for station.toml alone.
func running(t *fleet.ConfigTx, station string) (_ fleet.Delivery, known bool) {
	standing := t.Standing(station)
	if standing.UnknownText {
		return fleet.Delivery{}, false
	}
	d, found := t.Delivery(station, standing.Said.Running)
	return d, found || standing.Said.Running == 0
}

// Show returns a station's state, and the text of a revision or, for 0, the one that it runs.
func (r *Rollouts) Show(station string, revision uint64) (shown api.StationConfig, _ error) {
	err := r.fleet.Configs(func(t *fleet.ConfigTx) error {
		d, known := running(t, station)
		if revision != 0 {
			if d, known = t.Delivery(station, revision); !known {
				return neverSent(revision, station)
			}
		}
		shown = api.StationConfig{
			Station: station, Config: stationState(t, station), Revision: d.Revision, Text: config.Mask(t.Text(d.Text), d.Revision), Unknown: !known,
		}
		return nil
	})
	return shown, err
}

// differ groups stations by the texts that are compared for them.
type differ struct {
	from, to string
	// comparePasswords is off for one who could only be guessing them.
	comparePasswords bool
	groups           []api.Difference
	byTexts          map[pair]int
}

type pair struct {
	before, after string
	unknown       bool
}

func (d *differ) add(station string, p pair) {
	at, found := d.byTexts[p]
	if !found {
		before, after := config.MaskPair(p.before, p.after, d.comparePasswords)
		at = len(d.groups)
		d.groups = append(d.groups, api.Difference{Diff: udiff.Unified(d.from, d.to, endLine(before), endLine(after)), Unknown: p.unknown})
		d.byTexts[p] = at
	}
	d.groups[at].Stations = append(d.groups[at].Stations, station)
}

// endLine keeps a last line that only lacks its line end from counting as changed.
func endLine(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}

// DiffFile compares a file with what stations run. Unless the caller may push, every password in it counts as changed.
func (r *Rollouts) DiffFile(stations []string, file api.ConfigFile, mayPush bool) (api.Differences, error) {
	name, text, err := check(file)
	if err != nil {
		return api.Differences{}, api.Errorf(http.StatusBadRequest, "%v", err)
	}
	d := differ{from: "running", to: name, comparePasswords: mayPush, byTexts: map[pair]int{}}
	err = r.fleet.Configs(func(t *fleet.ConfigTx) error {
		texts, err := unmask(t, name, text, stations)
		if err != nil {
			return api.Errorf(http.StatusBadRequest, "%v", err)
		}
		for _, station := range stations {
			current, known := running(t, station)
			d.add(station, pair{t.Text(current.Text), *texts[station], !known})
		}
		return nil
	})
	return api.Differences{Groups: d.groups}, err
}

// DiffRollback compares what a rollback would send with what its stations run. It leaves out those that it would not concern.
func (r *Rollouts) DiffRollback(stations []string, to *uint64) (api.Differences, error) {
	d := differ{from: "running", to: "rollback", comparePasswords: true, byTexts: map[pair]int{}}
	err := r.fleet.Configs(func(t *fleet.ConfigTx) error {
		deliveries, err := planRollback(t, stations, to, t.LastRevision()+1)
		for _, station := range stations {
			if delivery, planned := deliveries[station]; planned {
				current, known := running(t, station)
				d.add(station, pair{t.Text(current.Text), t.Text(delivery.Text), !known})
			}
		}
		return err
	})
	return api.Differences{Groups: d.groups}, err
}

// DiffRevisions compares two revisions, of which 0 is station.toml alone, at the stations of the second.
// Where one of those did not get the first, another station's text of it stands in.
func (r *Rollouts) DiffRevisions(view View, from, to uint64) (api.Differences, error) {
	d := differ{from: fmt.Sprint("revision ", from), to: fmt.Sprint("revision ", to), comparePasswords: true, byTexts: map[pair]int{}}
	err := r.fleet.Configs(func(t *fleet.ConfigTx) error {
		var stations []string
		standIn := map[uint64]string{}
		for _, revision := range []uint64{from, to} {
			if revision == 0 {
				continue
			}
			push, err := view.push(t, revision)
			if err != nil {
				return err
			} else if push.Refused != "" {
				return api.Errorf(http.StatusNotFound, "the center refused revision %d, and did not keep its text", revision)
			}
			stations, standIn[revision] = push.Stations, push.Stations[0]
		}
		textAt := func(station string, revision uint64) string {
			delivery, found := t.Delivery(station, revision)
			if !found {
				delivery, _ = t.Delivery(standIn[revision], revision)
			}
			return t.Text(delivery.Text)
		}
		for _, station := range stations {
			d.add(station, pair{before: textAt(station, from), after: textAt(station, to)})
		}
		return nil
	})
	return api.Differences{Groups: d.groups}, err
}
