package center

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"rfgate/internal/api"
	"rfgate/internal/center/forward"
	"rfgate/internal/frame"
)

const (
	// maxBatchBytesInHand bounds the center's memory when a whole fleet returns at once.
	maxBatchBytesInHand = 512 << 20
	// slowestLink, in bytes a second, is below any link that can carry a station.
	slowestLink = 250
)

// Parsed settings are kept between requests, since stations repeat theirs in every batch.
var metaCaches = sync.Pool{New: func() any { return new(frame.MetaCache) }}

func (c *Center) takeBatch(w http.ResponseWriter, r *http.Request) (any, error) {
	return c.storeBatch(w, r, credentialOf(r).MayWriteAs, c.writeAndForward)
}

func (c *Center) writeAndForward(ctx context.Context, frames []frame.Frame) ([]frame.Refusal, error) {
	return c.links.Write(ctx, frames, c.archive.Write)
}

// storeBatch acknowledges only what the store has durably. It keeps no state, so any batch may come again.
func (c *Center) storeBatch(w http.ResponseWriter, r *http.Request, mayWriteAs func(station string) bool, write forward.Writer) (any, error) {
	size := r.ContentLength
	if size < 0 {
		return nil, api.Errorf(http.StatusLengthRequired, "a batch needs a Content-Length")
	} else if size > frame.MaxBatchBytes {
		return nil, api.Errorf(http.StatusRequestEntityTooLarge, "the batch has %d bytes, and the limit is %d", size, frame.MaxBatchBytes)
	}
	if err := c.batchRoom.Acquire(r.Context(), size); err != nil {
		return nil, api.Errorf(http.StatusServiceUnavailable, "the center is busy")
	}
	defer c.batchRoom.Release(size)

	frames, err := readBatch(w, r)
	if err != nil {
		return nil, api.Errorf(http.StatusBadRequest, "the center cannot read the batch: %v", err)
	}
	for i, f := range frames {
		if station := f.Meta.Summary.Station; (i == 0 || f.Meta != frames[i-1].Meta) && !mayWriteAs(station) {
			return nil, api.Errorf(http.StatusForbidden, "this credential cannot write as station %q", station)
		}
	}
	began := time.Now()
	refused, err := write(r.Context(), frames)
	if r.Context().Err() == nil {
		c.storeState.note(err, c.log)
	}
	if err != nil {
		return nil, api.Errorf(http.StatusServiceUnavailable, "the center cannot store frames now: %v", err)
	}
	receipt := api.Receipt{Stored: len(frames) - len(refused), Refused: refused}
	c.metrics.noteBatch(receipt, size, time.Since(began))
	return receipt, nil
}

func readBatch(w http.ResponseWriter, r *http.Request) ([]frame.Frame, error) {
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(messageTimeout + time.Duration(r.ContentLength/slowestLink)*time.Second))
	batch := make([]byte, r.ContentLength)
	if _, err := io.ReadFull(r.Body, batch); err != nil {
		return nil, err
	}
	_ = control.SetReadDeadline(time.Time{})
	metas := metaCaches.Get().(*frame.MetaCache)
	defer metaCaches.Put(metas)
	return frame.DecodeBatch(nil, batch, metas)
}

// storeState logs a store's failure and its recovery, and not every batch between.
type storeState struct{ failing atomic.Bool }

func (s *storeState) note(err error, log *slog.Logger) {
	switch wasFailing := s.failing.Swap(err != nil); {
	case err != nil && !wasFailing:
		log.Error("cannot store frames; stations keep them and retry", "error", err)
	case err == nil && wasFailing:
		log.Info("storing frames again")
	}
}
