package archive

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"rfgate/internal/frame"
	"rfgate/internal/store"
)

const (
	// RetentionTable holds the retention and the number of tables, which so belong to the frames that they govern.
	RetentionTable = "RETENTION"

	retentionKey     = "retention"
	clockKey         = "clock"
	valueColumn      = "value"
	retentionVersion = 1

	// Forever is the Days of frames that never expire.
	Forever Days = 0
	// maxDays, a century, is well within what a time.Duration holds.
	maxDays Days = 100 * 365
)

// Days is how long frames are kept after they arrive.
type Days int

// No unit is shorter than a day, so nothing can be read as minutes that was meant as months.
var (
	daysPattern = regexp.MustCompile(`^(\d{1,5}) ?(d|days?|w|weeks?|y|years?)$`)
	daysInUnit  = map[byte]Days{'d': 1, 'w': 7, 'y': 365}
)

// ParseDays reads "forever", or a whole number of days, weeks or years.
func ParseDays(text string) (Days, error) {
	plain := strings.ToLower(strings.Join(strings.Fields(text), " "))
	if plain == Forever.String() {
		return Forever, nil
	}
	if match := daysPattern.FindStringSubmatch(plain); match != nil {
		count, _ := strconv.Atoi(match[1]) // five digits at most
		if days := Days(count) * daysInUnit[match[2][0]]; 0 < days && days <= maxDays {
			return days, nil
		}
	}
	return 0, fmt.Errorf("%.40q is not a retention; write forever, or whole days, weeks or years from 1d to 100y, like 90d, 26w or 2y (give months as days)", text)
}

func (d Days) String() string {
	if d == Forever {
		return "forever"
	}
	return fmt.Sprintf("%dd", int(d))
}

// Class is frames that share a retention.
type Class int

// The classes.
const (
	// Raw is what receivers sent, but for positions.
	Raw Class = iota
	// Statistics is what reports need: statistics, gap records and positions.
	Statistics
)

func (c Class) String() string { return [...]string{"raw", "statistics"}[c] }

func classOf(t frame.DataType) Class {
	if t.FromReceiver() && t != frame.TypePosition {
		return Raw
	}
	return Statistics
}

// Retention is how long each class is kept. The zero value keeps everything.
type Retention struct {
	Raw        Days `json:"raw_days"`
	Statistics Days `json:"statistics_days"`
}

// Of returns one class's retention.
func (r Retention) Of(class Class) Days { return [...]Days{r.Raw, r.Statistics}[class] }

type storedRetention struct {
	Version int `json:"version"`
	Retention
}

// Retention returns the store's retention, and whether one was ever set.
func (a *Archive) Retention(ctx context.Context) (_ Retention, set bool, _ error) {
	row, set, err := a.setting(ctx, retentionKey)
	if !set {
		return Retention{}, false, err
	}
	var stored storedRetention
	err = json.Unmarshal(row.Value(store.Index, valueColumn), &stored)
	if stored.Version > retentionVersion {
		return Retention{}, true, fmt.Errorf("the retention was %w", frame.ErrVersion)
	}
	if err != nil || stored.Version < 1 || min(stored.Raw, stored.Statistics) < 0 || max(stored.Raw, stored.Statistics) > maxDays {
		return Retention{}, true, errors.New("the stored retention is damaged; set both --raw and --statistics again")
	}
	return stored.Retention, true, nil
}

// SetRetention stores a retention. An Expiry carries it out.
func (a *Archive) SetRetention(ctx context.Context, r Retention) error {
	value, err := json.Marshal(storedRetention{retentionVersion, r})
	if err != nil {
		return err
	}
	return a.putSetting(ctx, retentionKey, value)
}

// Now reads the clock that stamps arrivals, which with HBase is not this machine's.
func (a *Archive) Now(ctx context.Context) (time.Time, error) {
	if err := a.putSetting(ctx, clockKey, nil); err != nil {
		return time.Time{}, err
	}
	row, found, err := a.setting(ctx, clockKey)
	if err == nil && !found {
		err = fmt.Errorf("a row of %s was written, and cannot be read", RetentionTable)
	}
	return row.Arrived, err
}

func (a *Archive) putSetting(ctx context.Context, key string, value []byte) error {
	cells := []store.Cell{{Family: store.Index, Qualifier: valueColumn, Value: value}}
	return a.store.Put(ctx, []store.Row{{Table: RetentionTable, Key: []byte(key), Cells: cells}})
}

func (a *Archive) setting(ctx context.Context, key string) (_ store.Row, found bool, _ error) {
	for row, err := range a.store.Get(ctx, RetentionTable, [][]byte{[]byte(key)}) {
		return row, err == nil, err
	}
	return store.Row{}, false, nil
}
