package rmtp

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"reflect"
	"strconv"

	"rfgate/drivers"
	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
)

const (
	// defaultStepHz is the commonest channel spacing.
	defaultStepHz = 25e3

	scanDescriptionBytes = 31
	// scanDataPrefixBytes are the count and the first index.
	scanDataPrefixBytes = 8
)

func scanParameters(p *parameters, task drivers.Task) {
	step := cmp.Or(task.StepHz, defaultStepHz)
	p.frequency("startfreq", task.StartHz, megahertz)
	p.frequency("stopfreq", task.StopHz, megahertz)
	p.frequency("step", step, kilohertz)
	p.frequency("ifbw", task.IFBWHz, kilohertz)
	p.choice("detector", task.Detector, detectors)
	switch points := math.Floor((task.StopHz-task.StartHz)/step) + 1; {
	case task.StartHz == 0 || task.StopHz == 0:
		p.fail("FSCAN needs a band; give a start and a stop frequency above 0 Hz")
	case task.StopHz < task.StartHz:
		p.fail("the stop frequency is below the start frequency; swap them")
	case points > levels.MaxPoints:
		p.fail("the sweep has %.0f points, and the limit is %d; widen the step, or split the task", points, levels.MaxPoints)
	case task.RBWHz != 0:
		p.fail("RMTP's FSCAN has no rbw; set ifbw instead")
	}
}

// scanDescription is the description header of FSCAN.
type scanDescription struct {
	unit   frame.Unit
	axis   frame.Segment
	stopHz float64
}

func parseScanDescription(b []byte) (scanDescription, error) {
	if len(b) != scanDescriptionBytes || le.Uint16(b[1:]) != 1 {
		return scanDescription{}, dialectError(fmt.Sprintf("a dialect whose FSCAN description (%d bytes) is not one segment in %d bytes", len(b), scanDescriptionBytes))
	}
	start, stop, step, points := le.Uint64(b[3:]), le.Uint64(b[11:]), le.Uint64(b[19:]), le.Uint32(b[27:])
	switch {
	case points < 1 || points > levels.MaxPoints:
		return scanDescription{}, fmt.Errorf("the server describes a sweep of %d points, and the limits are 1 and %d; widen the step, or split the task", points, levels.MaxPoints)
	case max(start, stop, step) > maxHz || step == 0 && points > 1:
		return scanDescription{}, fmt.Errorf("the server describes a scan from %d to %d Hz in steps of %d Hz, which cannot be; check the task and the receiver", start, stop, step)
	}
	return scanDescription{
		unit:   unitOf(b[0]),
		axis:   frame.Segment{StartHz: float64(start), StepHz: float64(step), Points: int(points)},
		stopHz: float64(stop),
	}, nil
}

func unitOf(kind byte) frame.Unit {
	if kind == 0 {
		return frame.DBMicrovoltPerMetre
	}
	return frame.DBMicrovolt
}

type scanDecoder struct {
	assembler
	log         *slog.Logger
	reported    drivers.Setup
	description scanDescription
}

func newScanDecoder(emit drivers.Emit, log *slog.Logger) decoder {
	return &scanDecoder{assembler: assembler{emit: emit}, log: log}
}

func (d *scanDecoder) report(setup drivers.Setup) error {
	if reflect.DeepEqual(setup, d.reported) {
		return nil
	}
	d.reported = setup
	if d.description == (scanDescription{}) {
		return nil
	}
	return d.begin(d.setup())
}

func (d *scanDecoder) describe(payload []byte) error {
	description, err := parseScanDescription(payload)
	if err != nil && d.description != (scanDescription{}) {
		return errors.New("a new description header is damaged, so the frequencies of what follows are unknown; check the server")
	} else if err != nil {
		return err
	}
	if description == d.description {
		return d.flush()
	}
	d.description = description
	return d.begin(d.setup())
}

func (d *scanDecoder) setup() *drivers.Setup {
	setup, axis := d.reported, d.description.axis
	setup.Unit = d.description.unit
	setup.SetAxis(axis)
	// A stop within a step of the last bin is only off the grid. Beyond that the
	// header contradicts itself, and the frames keep both of its claims.
	if stop := d.description.stopHz; math.Abs(stop-axis.StopHz()) > axis.StepHz {
		d.log.Warn("the server's stop frequency disagrees with its start, step and points", "stop_hz", stop, "last_bin_hz", axis.StopHz())
		setup.Other = map[string]string{"stopfreq": strconv.FormatFloat(stop, 'f', 0, 64) + "Hz"}
		maps.Copy(setup.Other, d.reported.Other)
	}
	return &setup
}

func (d *scanDecoder) data(p packet) error {
	if len(p.payload) < scanDataPrefixBytes {
		return errUnusable
	}
	count, first, values := int64(le.Uint32(p.payload)), int64(le.Uint32(p.payload[4:])), p.payload[scanDataPrefixBytes:]
	if count == 0 || 2*count != int64(len(values)) || first+count > int64(d.description.axis.Points) {
		return errUnusable
	}
	return d.add(p, int(first), values)
}
