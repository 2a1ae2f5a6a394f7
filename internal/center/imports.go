package center

import (
	"context"
	"net/http"
	"time"

	"rfgate/internal/api"
	"rfgate/internal/frame"
)

// countingTurn is how long one request counts for, so that its client can show progress.
const countingTurn = time.Second

func (c *Center) importBatch(w http.ResponseWriter, r *http.Request) (any, error) {
	mayWriteAs := func(station string) bool { return c.mayReach(callerOf(r), station) == nil }
	return c.storeBatch(w, r, mayWriteAs, func(ctx context.Context, frames []frame.Frame) ([]frame.Refusal, error) {
		return c.links.Write(ctx, frames, c.archive.WriteImported)
	})
}

func (c *Center) importProgress(w http.ResponseWriter, r *http.Request) (_ any, err error) {
	var progress api.ImportProgress
	if err := readMessage(w, r, &progress); err != nil {
		return nil, err
	}
	if err := frame.CheckName(progress.Import); err != nil {
		return nil, api.Errorf(http.StatusBadRequest, "import: %v", err)
	}
	name := progress.Import
	if group := callerOf(r).Group; group != "" {
		name += "\x00" + group // or its admin could make another's import skip frames
	}
	switch {
	case progress.Finished:
		err = c.archive.SetImportState(r.Context(), name, nil)
	case progress.State != nil:
		err = c.archive.SetImportState(r.Context(), name, progress.State)
	default:
		progress.State, err = c.archive.ImportState(r.Context(), name)
	}
	if err != nil {
		return nil, api.Errorf(http.StatusServiceUnavailable, "the center cannot reach its store: %v", err)
	}
	return progress, nil
}

func (c *Center) importCount(w http.ResponseWriter, r *http.Request) (_ any, err error) {
	var count api.ImportCount
	if err := readMessage(w, r, &count); err != nil {
		return nil, err
	}
	if count.Before, count.DaysLeft, err = c.recounter.Count(r.Context(), count.Before, countingTurn); err != nil {
		return nil, api.Errorf(http.StatusServiceUnavailable, "the center cannot make the statistics now: %v", err)
	}
	return count, nil
}
