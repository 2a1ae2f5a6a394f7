package buffer

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"rfgate/internal/durable"
	"rfgate/internal/frame"
)

const (
	ledgerName    = "ledger.json"
	ledgerVersion = 1
)

// ledger is what the files cannot tell. Losing it costs only repeated uploads and the counts.
type ledger struct {
	Series map[string]seriesLedger `json:"series"`
	// Unreported are batches of gap frames that are not yet in a file. They are
	// saved with the loss itself, so that a crash neither hides nor doubles one.
	Unreported [][]byte `json:"unreported,omitempty"`
}

type seriesLedger struct {
	// Next is the position of the next frame, and so the count of all so far.
	Next uint64 `json:"next"`
	// Settled is what was delivered or dropped.
	Settled spans  `json:"settled"`
	Dropped uint64 `json:"dropped"`
	// Followed is how far the statistics have read. If their checkpoint is lost, they go on from there.
	Followed uint64 `json:"followed,omitempty"`
	// Times bound those of the queued frames, for reporting a file that has vanished.
	Times period `json:"times"`
}

func (q *Queue) saveLedger() error {
	l := ledger{Series: map[string]seriesLedger{}, Unreported: q.unreported}
	for _, s := range q.series {
		s.Times.From = s.Times.To
		if len(s.files) > 0 {
			s.Times.From = s.files[0].From
		}
		l.Series[s.name] = s.seriesLedger
	}
	err := durable.Save(filepath.Join(q.dir, ledgerName), ledgerVersion, l)
	q.ledgerIsStale = err != nil
	return err
}

// restore finds what earlier runs left, reading only the files that they had open.
func (q *Queue) restore() error {
	var l ledger
	ledgerErr := durable.Load(filepath.Join(q.dir, ledgerName), ledgerVersion, &l)
	if errors.Is(ledgerErr, durable.ErrNewer) || errors.Is(ledgerErr, fs.ErrPermission) {
		return ledgerErr // someone has just changed the program or its user, and can put that right
	} else if ledgerErr != nil && !errors.Is(ledgerErr, fs.ErrNotExist) {
		l = ledger{}
		q.log.Warn("the queue's ledger is lost, so all queued files will be sent again; that makes no duplicates", "error", ledgerErr)
	}
	for _, batch := range l.Unreported {
		if gaps, err := frame.DecodeBatch(nil, batch, &q.metas); err == nil && len(gaps) == 1 {
			q.report(gaps[0])
		}
	}
	for _, s := range q.series {
		s.seriesLedger = l.Series[s.name]
		s.busy = slices.Clone(s.Settled)
		if s != q.series[localSeries] {
			q.droppedEarlier += s.Dropped
		}
		if err := q.restoreFiles(s); err != nil {
			return err
		}
	}
	if err := q.restoreCheckpoint(); err != nil {
		return err
	}
	q.series[localSeries].settle(span{0, q.series[localSeries].counted})
	for _, s := range q.series {
		q.accountForAbsent(s, ledgerErr == nil)
		s.live = s.Next
	}
	return nil
}

func (q *Queue) restoreFiles(s *series) error {
	files, err := listFiles(q.dir, s.name)
	if err != nil {
		return err
	}
	for _, f := range files {
		if f.length() == 0 {
			found, err := f.read()
			if errors.Is(err, fs.ErrPermission) {
				return err
			} else if err != nil {
				q.keepDamaged(f)
			}
			for _, r := range found {
				f.include(r)
			}
			if f.length() == 0 {
				_ = os.Remove(f.path)
				continue
			}
			f.nameAsClosed(s.name)
		}
		s.files, s.closedBytes = append(s.files, f), s.closedBytes+f.size
	}
	slices.SortFunc(s.files, func(a, b *file) int { return cmp.Or(cmp.Compare(a.First, b.First), cmp.Compare(a.End, b.End)) })
	for i, f := range s.files {
		if i+1 < len(s.files) {
			// A commit that failed was repeated, with the same records, in the next file.
			f.End = min(f.End, s.files[i+1].First)
		}
		if f.End > s.Next {
			s.Next, s.Times.To = f.End, f.To
		}
	}
	return nil
}

// accountForAbsent settles the positions that no file holds. Only a ledger can tell that they were lost, not delivered.
func (q *Queue) accountForAbsent(s *series, haveLedger bool) {
	after := &file{period: period{To: s.Times.From}}
	for _, before := range append(slices.Clip(s.files), &file{span: span{s.Next, s.Next}, period: period{From: s.Times.To}}) {
		if absent := (span{after.End, before.First}); haveLedger {
			q.lose(s, absent, period{after.To, before.From}, reasonDamaged, "a queue file is missing, empty or cut short")
		} else {
			s.settle(absent)
		}
		after = before
	}
}
