package fleet

import (
	"slices"
	"strings"
	"time"

	bolt "go.etcd.io/bbolt"

	"rfgate/internal/api"
)

// Reported is a station's last report, without its log.
type Reported struct {
	Report api.Report `json:"report"`
	At     time.Time  `json:"at"`
	// LossAt is when its count of dropped frames last rose.
	LossAt time.Time `json:"loss_at,omitzero"`
}

// AddReport keeps a report, and adds its new log lines to the station's.
func (f *Fleet) AddReport(report api.Report, now time.Time) error {
	key, lines := []byte(report.Station), report.Log
	report.Log = nil
	// A whole fleet reports at once after an outage, and Batch shares the syncs.
	return f.db.Batch(func(tx *bolt.Tx) error {
		var last Reported
		if _, err := get(tx.Bucket(reportsBucket), key, &last); err != nil {
			last = Reported{} // the new one mends it
		}
		if dropped := report.Queue.Dropped; dropped > 0 && dropped != last.Report.Queue.Dropped {
			last.LossAt = now
		}
		if err := put(tx.Bucket(reportsBucket), key, Reported{report, now, last.LossAt}); err != nil || len(lines) == 0 {
			return err
		}
		var log []api.LogLine
		_, _ = get(tx.Bucket(logsBucket), key, &log)
		return put(tx.Bucket(logsBucket), key, appendLog(log, lines))
	})
}

func appendLog(log, lines []api.LogLine) []api.LogLine {
	for _, line := range lines[max(0, len(lines)-api.MaxLogLines):] {
		if !slices.ContainsFunc(log, func(kept api.LogLine) bool { return kept.Run == line.Run && kept.Number == line.Number }) {
			line.Text = strings.ToValidUTF8(line.Text[:min(len(line.Text), api.MaxLogLineBytes)], "")
			line.Level = line.Level[:min(len(line.Level), len("ERROR"))]
			log = append(log, line)
		}
	}
	return log[max(0, len(log)-api.MaxLogLines):]
}

// LastReport returns a station's last report.
func (f *Fleet) LastReport(id string) (r Reported, found bool, err error) {
	err = f.db.View(func(tx *bolt.Tx) error {
		found, err = get(tx.Bucket(reportsBucket), []byte(id), &r)
		return err
	})
	return r, found, err
}

// Log returns a station's recent log, oldest first.
func (f *Fleet) Log(id string) (log []api.LogLine, err error) {
	err = f.db.View(func(tx *bolt.Tx) error {
		_, err = get(tx.Bucket(logsBucket), []byte(id), &log)
		return err
	})
	return log, err
}
