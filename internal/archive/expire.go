package archive

import (
	"bytes"
	"context"
	"slices"
	"time"

	"rfgate/internal/frame"
	"rfgate/internal/store"
)

const (
	// stretchRows trades the index rows that a pass reads in vain against memory, about 150 bytes a stretch.
	stretchRows = 1024
	// expireFrames is how many frames are gathered for one round of deletions.
	expireFrames = 8192
	// A survey is repeated this fraction of the retention early, for rows that were on their way while it ran.
	surveyMargin = 16
)

// pastSeries, after a series, sorts behind every minute and digest.
var pastSeries = bytes.Repeat([]byte{0xff}, 4+digestBytes+1)

// Expiry deletes one class of frames by way of the index. It is not safe for concurrent use.
//
// The index is in order of measurement, not of arrival. So a survey reads it
// once, and notes each stretch's earliest arrival; passes then read only the
// stretches that are due. Whatever the survey did not see arrived after it, so
// the next is needed only a whole retention later.
type Expiry struct {
	archive *Archive
	class   Class
	// Every index row that arrived before surveyed lies in one of the stretches.
	surveyed  time.Time
	stretches []stretch
}

// stretch is neighbouring index rows, of which none can go until the cutoff has passed due.
type stretch struct {
	keys store.Range
	due  time.Time
}

// Expired is what a pass did.
type Expired struct {
	// Frames counts a frame once for each expired index row that lists it.
	Frames int64
	// Unreadable counts index rows that are damaged or of a newer version. They and their frames stay.
	Unreadable int
}

// Expiry returns an Expiry that has yet to make its first survey.
func (a *Archive) Expiry(class Class) *Expiry { return &Expiry{archive: a, class: class} }

// Pass deletes the frames that arrived more than keep before now, which is by
// the store's clock. After an error, the next pass does the rest.
func (e *Expiry) Pass(ctx context.Context, now time.Time, keep time.Duration) (Expired, error) {
	p := &expiryPass{Expiry: e, cutoff: now.Add(-keep).Truncate(time.Millisecond), elsewhere: map[string][][]byte{}}
	var err error
	if p.spread, err = e.archive.everSpread(ctx); err != nil {
		return Expired{}, err
	}
	// Rows that arrive after the clock was set back are older than the survey, too.
	if p.cutoff.After(e.surveyed) || now.Before(e.surveyed) {
		err := p.visit(ctx, store.Range{})
		if err == nil {
			e.surveyed, e.stretches = now.Add(-keep/surveyMargin), p.left
		}
		return p.Expired, err
	}
	for _, s := range e.stretches {
		if !s.due.Before(p.cutoff) {
			p.left = append(p.left, s)
		} else if err := p.visit(ctx, s.keys); err != nil {
			return p.Expired, err
		}
	}
	e.stretches = p.left
	return p.Expired, nil
}

type expiryPass struct {
	*Expiry
	Expired
	cutoff time.Time
	spread bool
	left   []stretch

	// The stretch in hand: the rows seen, and of those the ones that are to go.
	open         stretch
	series, last []byte
	rows         int
	old          []listing
	// elsewhere has the keys of the old frames under the other tables where they may have a copy.
	elsewhere map[string][][]byte
	oldFrames int
}

// listing is an index row, with its frames' keys by table.
type listing struct {
	key    []byte
	frames map[string][][]byte
}

// seriesOf returns the start of an index row's key: its station, a zero, and its nDataType.
func seriesOf(key []byte) []byte {
	if end := bytes.IndexByte(key, 0) + 2; end > 1 && len(key) == end+4+digestBytes {
		return key[:end]
	}
	return nil
}

// visit expires a range of the index, and adds what is left of it to the stretches.
func (p *expiryPass) visit(ctx context.Context, keys store.Range) error {
	for more := true; more; {
		more = false
		for row, err := range p.archive.store.Scan(ctx, IndexTable, keys, store.Index) {
			if err != nil {
				return err
			}
			series := seriesOf(row.Key)
			if series == nil {
				p.Unreadable++
				continue
			}
			if classOf(frame.DataType(series[len(series)-1])) != p.class {
				keys.Start, more = slices.Concat(series, pastSeries), true
				break
			}
			if err := p.take(ctx, series, row); err != nil {
				return err
			}
		}
	}
	return p.closeStretch(ctx)
}

func (p *expiryPass) take(ctx context.Context, series []byte, row store.Row) error {
	// A stretch keeps to one series, so that the rows of days to come fall outside it.
	if p.rows == stretchRows || p.oldFrames >= expireFrames || !bytes.Equal(series, p.series) {
		if err := p.closeStretch(ctx); err != nil {
			return err
		}
	}
	if p.rows++; p.rows == 1 {
		p.open, p.series = stretch{keys: store.Range{Start: bytes.Clone(row.Key)}}, series
	}
	p.last = row.Key
	if !row.Arrived.Before(p.cutoff) {
		p.keep(row.Arrived)
		return nil
	}
	station, dataType := string(series[:len(series)-2]), frame.DataType(series[len(series)-1])
	minute, _ := minuteOf(row.Key) // seriesOf has checked its length
	entries, err := appendEntries(nil, row.Value(store.Index, framesColumn), dataType, minute, func(*source) bool { return true })
	if err != nil || slices.ContainsFunc(entries, func(e entry) bool { return store.CheckTable(e.table) != nil }) {
		p.Unreadable++
		return nil //nolint:nilerr // counted, so that one row holds up no other
	}
	l := listing{key: bytes.Clone(row.Key), frames: map[string][][]byte{}}
	var tables []string
	for i, e := range entries {
		if p.spread && (i == 0 || e.source != entries[i-1].source) {
			tables = possibleTables(e.table, e.function, station)
		}
		key := appendKey(make([]byte, 0, keyBytesBesideStation+len(station)), dataType, e.unixMilli, station, frame.ID{Origin: e.origin, Sequence: e.sequence})
		l.frames[e.table] = append(l.frames[e.table], key)
		for _, table := range tables {
			if table != e.table {
				p.elsewhere[table] = append(p.elsewhere[table], key)
			}
		}
	}
	p.old, p.oldFrames = append(p.old, l), p.oldFrames+len(entries)
	return nil
}

// keep notes something in the open stretch that stays.
func (p *expiryPass) keep(arrived time.Time) {
	if p.open.due.IsZero() || arrived.Before(p.open.due) {
		p.open.due = arrived
	}
}

func (p *expiryPass) closeStretch(ctx context.Context) error {
	if err := p.deleteOld(ctx); err != nil {
		return err
	}
	if !p.open.due.IsZero() {
		p.open.keys.Stop = slices.Concat(p.last, []byte{0})
		p.left = append(p.left, p.open)
	}
	p.open, p.rows, p.old, p.oldFrames = stretch{}, 0, nil, 0
	clear(p.elsewhere)
	return nil
}

// deleteOld takes the frames first, so that an interruption leaves none unlisted.
// The store spares those that were sent again. Their index rows stay too, since
// the write that brought them may have failed before it listed them anew.
func (p *expiryPass) deleteOld(ctx context.Context) error {
	if len(p.old) == 0 {
		return nil
	}
	s, frames, spared := p.archive.store, map[string][][]byte{}, map[string]bool{}
	for _, l := range p.old {
		for table, keys := range l.frames {
			frames[table] = append(frames[table], keys...)
		}
	}
	// A write that failed before the index, and was repeated into another table, has left a
	// copy that nothing lists. Looking first spares HBase a tombstone for each frame without one.
	for table, keys := range p.elsewhere {
		for row, err := range s.Get(ctx, table, keys, store.Index) {
			if err != nil {
				return err
			}
			frames[table] = append(frames[table], row.Key)
		}
	}
	for table, keys := range frames {
		if err := s.Delete(ctx, table, keys, p.cutoff); err != nil {
			return err
		}
		for row, err := range s.Get(ctx, table, keys, store.Index) {
			if err != nil {
				return err
			}
			spared[string(row.Key)] = true
			p.keep(row.Arrived)
		}
	}
	var emptied [][]byte
	for _, l := range p.old {
		stays := 0
		for _, keys := range l.frames {
			for _, key := range keys {
				if spared[string(key)] {
					stays++
				} else {
					p.Frames++
				}
			}
		}
		if stays == 0 {
			emptied = append(emptied, l.key)
		}
	}
	return s.Delete(ctx, IndexTable, emptied, p.cutoff)
}
