package database

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"rfgate/drivers"
	"rfgate/drivers/source"
	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
)

const (
	// maxHz is where radio ends.
	maxHz = 3e12
	// maxDescribedBytes bounds the descriptions that are kept for the next rows, each counted with its overhead.
	maxDescribedBytes, describedOverhead = 8 << 20, 512
	// gridTolerance is how far from its bin, in steps, a rounded frequency may lie.
	gridTolerance = 0.01
)

// row is the current one, by field. A constant is a cell that never changes.
type row [fieldCount]cell

// description is what the describing fields of a row say.
type description struct {
	// identity is equal for rows that say the same.
	identity      string
	station, task string
	// recorder stands for the station and the task.
	recorder uint64
	function frame.Function
	// setup has no axis, unless rows list their frequencies.
	setup                   drivers.Setup
	startHz, stopHz, stepHz float64
	// fitted is the setup of the last sweep, with its axis.
	fitted *drivers.Setup
	// given is the axis that the mapping gives to points, once it is needed.
	given *axis
}

// describer parses each description once.
type describer struct {
	*mapping
	known    map[string]*description
	bytes    int
	identity []byte
}

func (d *describer) describe(r *row) (*description, error) {
	d.identity = d.identity[:0]
	for f := range describing {
		if d.columns[f] != "" {
			spelt := r[f].spelling()
			d.identity = append(binary.AppendUvarint(d.identity, uint64(len(spelt))), spelt...)
		}
	}
	if known := d.known[string(d.identity)]; known != nil {
		return known, nil
	}
	fresh, err := d.parse(r)
	if err != nil {
		return nil, err
	}
	if d.bytes += len(d.identity) + describedOverhead + 8*len(fresh.setup.FrequenciesHz); d.known == nil || d.bytes > maxDescribedBytes {
		d.known, d.bytes = map[string]*description{}, 0
	}
	fresh.identity, fresh.recorder = string(d.identity), hash([]byte(fresh.station+"\x00"+fresh.task))
	d.known[fresh.identity] = fresh
	return fresh, nil
}

func (d *describer) parse(r *row) (_ *description, err error) {
	s := &description{station: r[fieldStation].String(), task: r[fieldTask].String()}
	if s.station == "" && d.has(fieldStation) {
		return nil, errors.New("it names no station")
	}
	if name := r[fieldFunction].String(); name != "" {
		if s.function, err = frame.ParseFunction(name); err != nil {
			return nil, err
		}
	}
	s.setup.Device, s.setup.Antenna = r[fieldDevice].String(), r[fieldAntenna].String()
	if s.setup.Unit, err = parseUnit(r[fieldUnit].String()); err != nil && d.has(fieldUnit) {
		return nil, fmt.Errorf("unit %.24q: %w", &r[fieldUnit], err)
	}
	for i, hz := range []*float64{&s.setup.RBWHz, &s.startHz, &s.stopHz, &s.stepHz} {
		if f := fieldRBW + field(i); d.has(f) && (f != fieldRBW || r[f].kind != null) {
			if *hz, err = d.hz(r, f); err != nil {
				return nil, err
			}
		}
	}
	listed := &s.setup.FrequenciesHz
	err = eachNumber(r[fieldFrequencies].spelling(), func(n float64) error {
		if len(*listed) == levels.MaxPoints {
			return errTooManyPoints
		}
		hz, err := d.toHz(n, fieldFrequencies)
		*listed = append(*listed, hz)
		return err
	})
	if err == nil && len(*listed) == 0 && d.has(fieldFrequencies) {
		err = errors.New("it lists no frequencies")
	}
	return s, err
}

func (m *mapping) hz(r *row, f field) (float64, error) {
	n, err := r[f].number()
	if err != nil {
		return 0, fmt.Errorf("%s: %w", f, err)
	}
	return m.toHz(n, f)
}

// toHz rounds to a thousandth of a hertz, which removes the residue of multiplying.
func (m *mapping) toHz(n float64, f field) (float64, error) {
	hz := math.Round(n*m.hzPer[f]*1000) / 1000
	if math.IsNaN(hz) {
		return 0, fmt.Errorf("it has no %s", f)
	} else if hz < 0 || hz > maxHz {
		return 0, fmt.Errorf("%s: %g Hz is no radio frequency; check frequency_unit", f, hz)
	}
	return hz, nil
}

// fit gives the setup of a sweep of so many points.
func (d *description) fit(points int) (*drivers.Setup, error) {
	if d.fitted != nil && d.fitted.Points == points {
		return d.fitted, nil
	}
	setup, step := d.setup, d.stepHz
	if step == 0 && points > 1 {
		step = (d.stopHz - d.startHz) / float64(points-1)
	}
	switch listed := len(setup.FrequenciesHz); {
	case listed > 0 && listed != points:
		return nil, fmt.Errorf("it has %d levels for %d frequencies", points, listed)
	case listed > 0:
		setup.Points = points
	case step <= 0 && points > 1:
		return nil, errors.New("its stop is not above its start")
	case d.stopHz != 0 && math.Abs(d.startHz+step*float64(points-1)-d.stopHz) > step*(1-gridTolerance):
		return nil, fmt.Errorf("its %d levels do not reach from %.0f to %.0f Hz in steps of %g Hz; check encoding and the units", points, d.startHz, d.stopHz, step)
	default:
		setup.SetAxis(frame.Segment{StartHz: d.startHz, StepHz: step, Points: points})
	}
	d.fitted = &setup
	return d.fitted, nil
}

// fill makes a record of the description's, in one of its setups.
func (d *description) fill(record *source.Record, setup *drivers.Setup) {
	record.Station, record.Task, record.Function, record.Setup = d.station, d.task, d.function, setup
	if d.function == "" {
		record.Function = frame.FrequencyScan
		if len(setup.FrequenciesHz) > 0 {
			record.Function = frame.MemoryScan
		}
	}
}

// place gives the row's position, if it has one.
func (r *row) place() (*frame.Position, error) {
	if r[fieldLatitude].kind == null || r[fieldLongitude].kind == null {
		return nil, nil
	}
	north, northErr := r[fieldLatitude].number()
	east, eastErr := r[fieldLongitude].number()
	if northErr != nil || eastErr != nil || math.Abs(north) > 90 || math.Abs(east) > 180 {
		return nil, fmt.Errorf("%.24q, %.24q is no latitude and longitude in degrees", &r[fieldLatitude], &r[fieldLongitude])
	} else if slices.ContainsFunc([]float64{north, east}, math.IsNaN) {
		return nil, nil
	}
	return &frame.Position{Latitude: north, Longitude: east}, nil
}
