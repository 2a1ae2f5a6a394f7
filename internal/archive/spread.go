package archive

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"rfgate/internal/frame"
	"rfgate/internal/store"
)

const (
	// MaxTables keeps the live regions of all functions within what a cluster's memory holds.
	MaxTables = 64
	// SpreadDelay is how long a writer goes by the number of tables that it has read.
	SpreadDelay = 10 * time.Second

	spreadKey     = "tables"
	spreadVersion = 1
)

type storedSpread struct {
	Version int `json:"version"`
	Tables  int `json:"tables"`
}

// knownSpread is what a writer last read.
type knownSpread struct {
	tables int
	read   time.Time
	failed bool
}

// CheckTables reports a number of tables per function that cannot be set.
func CheckTables(tables int) error {
	if tables < 1 || tables > MaxTables {
		return fmt.Errorf("a function cannot have %d tables; give a number from 1 to %d", tables, MaxTables)
	}
	return nil
}

// Tables returns over how many tables each function's new frames are spread, and whether that was ever set.
func (a *Archive) Tables(ctx context.Context) (tables int, set bool, _ error) {
	row, set, err := a.setting(ctx, spreadKey)
	if !set {
		return 1, false, err
	}
	var stored storedSpread
	err = json.Unmarshal(row.Value(store.Index, valueColumn), &stored)
	if stored.Version > spreadVersion {
		return 1, true, fmt.Errorf("the number of tables was %w", frame.ErrVersion)
	}
	if err != nil || stored.Version < 1 || CheckTables(stored.Tables) != nil {
		return 1, true, errors.New("the stored number of tables is damaged; set it again")
	}
	return stored.Tables, true, nil
}

// SetTables stores that number. No row moves, since the index names each frame's table.
func (a *Archive) SetTables(ctx context.Context, tables int) error {
	if err := CheckTables(tables); err != nil {
		return err
	}
	value, err := json.Marshal(storedSpread{spreadVersion, tables})
	if err == nil {
		err = a.putSetting(ctx, spreadKey, value)
	}
	if err == nil {
		a.spread.Store(&knownSpread{tables: tables, read: time.Now()})
	}
	return err
}

// tablesToWrite never stops frames for long, since they are found in any table. A
// store that does not answer fails one write, which so need not wait for it twice.
func (a *Archive) tablesToWrite(ctx context.Context) (_ int, err error) {
	known := a.spread.Load()
	if !known.failed && time.Since(known.read) < SpreadDelay {
		return known.tables, nil
	}
	fresh := knownSpread{tables: known.tables, read: time.Now()}
	if !known.failed {
		switch tables, set, readErr := a.Tables(ctx); {
		case readErr == nil:
			fresh.tables = tables
		case !set:
			fresh.failed, err = true, readErr
		}
	}
	a.spread.CompareAndSwap(known, &fresh)
	return fresh.tables, err
}

// homes returns the tables that a station has had as the number rose from 1, the
// present one last. It is Lamping and Veach's jump hash, so a rise moves few stations.
func homes(first, station string, tables int) []string {
	digest := sha256.Sum256([]byte(station))
	key, names := binary.BigEndian.Uint64(digest[:]), []string{first}
	for number := uint64(1); ; {
		key = key*2862933555777941757 + 1
		if number = number<<31/(key>>33+1) + 1; number > uint64(tables) {
			return names
		}
		names = append(names, first+"_"+strconv.FormatUint(number, 10))
	}
}

// placed is a frame and its table.
type placed struct {
	*frame.Frame
	table string
}

// placer chooses the tables of one batch.
type placer struct {
	tables int
	// The last answer, since frames come in runs.
	meta *frame.Meta
	home string
}

// place keeps imported frames in the first table. They alone are ever replaced, so
// any two copies of a frame are equal; and their times are not in the live region.
func (p *placer) place(f *frame.Frame) placed {
	first := firstTable(f)
	if p.tables == 1 || first != string(f.Meta.Summary.Function) || IsImported(*f) {
		return placed{f, first}
	}
	if f.Meta != p.meta {
		names := homes(first, f.Meta.Summary.Station, p.tables)
		p.meta, p.home = f.Meta, names[len(names)-1]
	}
	return placed{f, p.home}
}

// possibleTables returns every table that may hold a frame that is known to belong in one.
func possibleTables(table string, function frame.Function, station string) []string {
	all := homes(string(function), station, MaxTables)
	if !slices.Contains(all, table) {
		return []string{table}
	}
	return all
}

// everSpread tells whether a frame can lie elsewhere than in its first table.
func (a *Archive) everSpread(ctx context.Context) (bool, error) {
	_, set, err := a.setting(ctx, spreadKey)
	return set, err
}
