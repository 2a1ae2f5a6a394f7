package forward

import (
	"context"
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"rfgate/internal/archive"
	"rfgate/internal/frame"
	"rfgate/internal/store"
)

const (
	// VersionsTable holds the version of each row that may be replaced, and outlives a removed one.
	VersionsTable = "VERSIONS"
	versionColumn = "value"
	versionsCell  = 1
	// versionBytes are the cell's format and the version. The summary of a removed frame follows.
	versionBytes = 1 + 8
	// versionKeyTail is what follows the station and a zero in a key: time, nDataType and identity.
	versionKeyTail = 8 + 1 + 16

	// nextVersion asks for a version above any that the row has had.
	nextVersion = math.MaxUint64
)

// mayBeReplaced is true of statistics that a center has counted, and of half-written sweeps.
func mayBeReplaced(f frame.Frame) bool {
	return archive.IsImported(f) && (!f.Type.FromReceiver() || isProvisional(f))
}

func isProvisional(f frame.Frame) bool {
	stamp, err := f.Stamp()
	return err == nil && stamp.Provisional
}

func versionPrefix(station string, unixMilli int64) []byte {
	return binary.BigEndian.AppendUint64(append([]byte(station), 0), uint64(unixMilli))
}

func versionKey(f frame.Frame) []byte {
	key := append(versionPrefix(f.Meta.Summary.Station, f.UnixMilli), byte(f.Type))
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(key, f.ID.Origin), f.ID.Sequence)
}

func versionRow(it item) store.Row {
	value := binary.BigEndian.AppendUint64([]byte{versionsCell}, it.version)
	if it.kind == kindRemoval {
		value = append(value, it.Meta.SummaryJSON...)
	}
	return store.Row{Table: VersionsTable, Key: versionKey(it.Frame), Cells: []store.Cell{{Family: store.Index, Qualifier: versionColumn, Value: value}}}
}

func parseVersion(row store.Row) (version uint64, removedSummary []byte, _ error) {
	value := row.Value(store.Index, versionColumn)
	if len(value) < versionBytes || value[0] != versionsCell || len(row.Key) <= versionKeyTail {
		return 0, nil, fmt.Errorf("row %x of %s is damaged, or was %w", row.Key, VersionsTable, frame.ErrVersion)
	}
	return binary.BigEndian.Uint64(value[1:]), value[versionBytes:], nil
}

func (ls *Links) versionsOf(ctx context.Context, items []item) (map[string]uint64, error) {
	keys, versions := make([][]byte, len(items)), map[string]uint64{}
	for i, it := range items {
		keys[i] = versionKey(it.Frame)
	}
	for row, err := range ls.store.Get(ctx, VersionsTable, keys) {
		if err == nil {
			versions[string(row.Key)], _, err = parseVersion(row)
		}
		if err != nil {
			return nil, err
		}
	}
	return versions, nil
}

// stored returns what the store now has under a frame's key.
func (ls *Links) stored(ctx context.Context, f frame.Frame) (_ frame.Frame, found bool, _ error) {
	q := archive.Query{Station: f.Meta.Summary.Station, Types: []frame.DataType{f.Type}, From: time.UnixMilli(f.UnixMilli), To: time.UnixMilli(f.UnixMilli + 1)}
	for other, err := range ls.archive.Frames(ctx, q) {
		if err != nil || other.ID == f.ID {
			return other, err == nil, err
		}
	}
	return frame.Frame{}, false, nil
}

// newest returns, for each row, its last item, unless the store has a later content.
func (ls *Links) newest(ctx context.Context, items []item) ([]item, error) {
	versions, err := ls.versionsOf(ctx, items)
	if err != nil {
		return nil, err
	}
	winners := map[string]item{}
	for _, it := range items {
		key := string(versionKey(it.Frame))
		if it.version == nextVersion {
			// The clock keeps versions rising after a restore, and the count after the clock was set back.
			it.version = max(versions[key]+1, uint64(time.Now().UnixMicro()))
		} else if isProvisional(it.Frame) {
			if has, found, err := ls.stored(ctx, it.Frame); err != nil {
				return nil, err
			} else if found && !isProvisional(has) {
				continue
			}
		}
		if it.version >= versions[key] {
			winners[key], versions[key] = it, it.version
		}
	}
	return slices.SortedFunc(maps.Values(winners), func(a, b item) int { return a.index - b.index }), nil
}

// passVersioned notes versions last, so that a row is never older than its version says. It
// deletes after queueing, since a recount that is repeated would not find the frame again.
func (ls *Links) passVersioned(ctx context.Context, items []item, write Writer) ([]frame.Refusal, error) {
	ls.replacing.Lock()
	defer ls.replacing.Unlock()
	items, err := ls.newest(ctx, items)
	if err != nil {
		return nil, err
	}
	removals := slices.DeleteFunc(slices.Clone(items), func(it item) bool { return it.kind != kindRemoval })
	items, refused, err := writeItems(ctx, slices.DeleteFunc(items, func(it item) bool { return it.kind != kindFrame }), write)
	if items = append(items, removals...); err == nil {
		err = ls.enqueue(items)
	}
	if err == nil && len(removals) > 0 {
		err = ls.remove(ctx, framesOf(removals))
	}
	if err != nil || len(items) == 0 {
		return refused, err
	}
	rows := make([]store.Row, len(items))
	for i, it := range items {
		rows[i] = versionRow(it)
	}
	return refused, ls.store.Put(ctx, rows)
}

func (ls *Links) remove(ctx context.Context, frames []frame.Frame) error {
	time.Sleep(2 * time.Millisecond) // the store spares rows that arrived in the same millisecond
	now, err := ls.archive.Now(ctx)
	if err != nil {
		return err
	}
	return ls.archive.Delete(ctx, frames, now)
}

// eachRemoval shows the removals of a station's frames between two times.
func (ls *Links) eachRemoval(ctx context.Context, station string, p period, use func(item) error) error {
	for row, err := range ls.store.Scan(ctx, VersionsTable, store.Range{Start: versionPrefix(station, p.From), Stop: versionPrefix(station, p.To+1)}) {
		if err != nil {
			return err
		}
		version, summary, err := parseVersion(row)
		if err == nil && len(summary) > 0 {
			tail := row.Key[len(row.Key)-versionKeyTail:]
			f := frame.Frame{
				UnixMilli: int64(binary.BigEndian.Uint64(tail)), Type: frame.DataType(tail[8]),
				ID: frame.ID{Origin: binary.BigEndian.Uint64(tail[9:]), Sequence: binary.BigEndian.Uint64(tail[17:])},
			}
			if f.Meta, err = frame.ParseMeta(summary, []byte("{}")); err == nil {
				err = use(item{Frame: f, kind: kindRemoval, version: version})
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}
