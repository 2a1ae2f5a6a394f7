// Package probe tries an instrument out for a technician.
package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"rfgate/drivers"
	"rfgate/drivers/registry"
	"rfgate/drivers/source"
	"rfgate/internal/frame"
)

// Result is one sweep, and the task that took it.
type Result struct {
	Task   drivers.Task
	Setup  drivers.Setup
	Levels []int16
}

var errSwept = errors.New("a sweep has been taken")

// Addresses returns what a typed address may mean. A bare host or serial port needs no scheme.
func Addresses(typed string) []string {
	typed = strings.TrimSpace(typed)
	upper := strings.ToUpper(typed)
	switch {
	case strings.Contains(typed, "://"), strings.HasPrefix(upper, "ASRL"), strings.Contains(typed, "::") && !strings.HasPrefix(typed, "["):
		return []string{typed}
	case strings.HasPrefix(typed, "/"), strings.HasPrefix(upper, "COM") && strings.Trim(upper[3:], "0123456789") == "":
		return []string{"serial://" + typed}
	case strings.HasSuffix(typed, ":5150"), strings.HasSuffix(typed, ":5250"):
		return []string{"rmtp://" + typed}
	}
	return []string{"scpi://" + typed, "rmtp://" + typed}
}

// Sweep takes one sweep of the task's range, and leaves the instrument as it found it.
// Unless the task names a function, a receiver that refuses FSCAN is tried with WB_FQ.
func Sweep(ctx context.Context, endpoint drivers.Endpoint, task drivers.Task) (result Result, err error) {
	if drivers.ReadsFiles(endpoint.Address) {
		return firstRecorded(ctx, endpoint)
	}
	receiver, err := registry.New(endpoint)
	if err != nil {
		return result, err
	}
	defer func() {
		if err := receiver.Close(); err != nil {
			endpoint.Log.Warn("the instrument may not be as it was found; check its settings", "error", err)
		}
	}()
	named := task.Function != ""
	task.Function = cmp.Or(task.Function, frame.FrequencyScan)
	if result, err = sweep(ctx, receiver, task); named || !errors.Is(err, drivers.ErrRefused) {
		return result, err
	}
	task.Function, task.StepHz = frame.WidebandSpectrum, 0
	if wideband, widebandErr := sweep(ctx, receiver, task); widebandErr == nil {
		return wideband, nil
	}
	return result, err
}

// firstRecorded reads the first sweep in some files. It keeps no position, so an agent's stays where it is.
func firstRecorded(ctx context.Context, endpoint drivers.Endpoint) (Result, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	endpoint.StateDir, endpoint.Trouble = "", fail
	receiver, err := registry.New(endpoint)
	if err != nil {
		return Result{}, err
	}
	result, err := sweep(ctx, receiver, drivers.Task{})
	if errors.Is(err, source.ErrNoZone) {
		return result, fmt.Errorf("%w; give it with --zone, such as --zone Asia/Shanghai", source.ErrNoZone)
	} else if err != nil {
		return result, cmp.Or(context.Cause(ctx), err)
	}
	return result, nil
}

func sweep(ctx context.Context, receiver drivers.Receiver, task drivers.Task) (result Result, err error) {
	if err := receiver.Check(task); err != nil {
		return result, fmt.Errorf("%w: %w", drivers.ErrRefused, err)
	}
	err = receiver.Measure(ctx, task, func(m *drivers.Measurement) error {
		if m.Type != frame.TypeData || len(m.Levels) == 0 {
			return nil
		}
		result = Result{Task: task, Setup: *m.Setup, Levels: slices.Clone(m.Levels)}
		return errSwept
	})
	if errors.Is(err, errSwept) {
		err = nil
	}
	return result, err
}
