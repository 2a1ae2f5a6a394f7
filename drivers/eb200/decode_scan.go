package eb200

import (
	"math"
	"time"

	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
)

// gridSlack, a share of a step, keeps a stop that lies on the grid but was rounded to whole hertz.
const gridSlack = 0.01

func gridPoints(startHz, stopHz, stepHz float64) float64 {
	return math.Floor((stopHz-startHz)/stepHz+gridSlack) + 1
}

// setScan gives a scan its bins, and reports whether they make a sweep that can be stored.
func (d *decoder) setScan(startHz, stopHz, stepHz float64) bool {
	points := gridPoints(startHz, stopHz, stepHz)
	if !(stepHz > 0 && points >= 1 && points <= levels.MaxPoints) {
		return false
	}
	d.axis, d.stopHz = frame.Segment{StartHz: startHz, StepHz: stepHz, Points: int(points)}, stopHz
	d.sweep = sweep{points: d.axis.Points, onGrid: !differs(d.axis.StopHz(), stopHz), done: d.holdSweep}
	d.setAxis(d.axis)
	return true
}

func (d *decoder) setChannels(frequenciesHz []float64) {
	d.setup.FrequenciesHz, d.setup.Points = frequenciesHz, len(frequenciesHz)
	d.channels = make(map[float64]int, len(frequenciesHz))
	for bin, hz := range frequenciesHz {
		d.channels[hz] = bin
	}
	d.sweep = sweep{points: len(frequenciesHz), done: d.holdSweep}
}

// binOf finds a frequency's bin, which may be the one beyond the stop.
func (d *decoder) binOf(hz float64) (int, bool) {
	if d.channels != nil {
		bin, found := d.channels[hz]
		return bin, found
	}
	exact := (hz - d.axis.StartHz) / d.axis.StepHz
	bin := math.Round(exact)
	if bin < 0 || bin > float64(d.axis.Points) || math.Abs(exact-bin) > max(gridSlack, hzTolerance/d.axis.StepHz) {
		return 0, false
	}
	return int(bin), true
}

// tunedScan is the data of a scan that names the frequency of every level.
type tunedScan struct{ levels, low, high fields }

func (a *attribute) tunedScan() (scan tunedScan, ok bool) {
	var hasLevels, hasLow bool
	scan.levels, hasLevels = a.array(flagLevel)
	scan.low, hasLow = a.array(flagFrequencyLow)
	scan.high, _ = a.array(flagFrequencyHigh)
	return scan, hasLevels && hasLow
}

func (s tunedScan) hz(item int) float64 {
	return float64(uint64(s.high.u32(4*item))<<32 | uint64(s.low.u32(4*item)))
}

func (d *decoder) hasForeignFrequency(a *attribute) bool {
	scan, ok := a.tunedScan()
	for i := 0; ok && i < a.items; i++ {
		if _, ours := d.binOf(scan.hz(i)); !ours && scan.levels.i16(2*i) != endOfSweep {
			return true
		}
	}
	return false
}

func (d *decoder) takeScan(a *attribute) error {
	d.sweep.largest = max(d.sweep.largest, int64(a.items))
	if a.tag == tagPScan || a.tag == tagDScan {
		return d.takePanoramaScan(a)
	}
	scan, ok := a.tunedScan()
	if !ok {
		return errMalformed
	}
	for i := range a.items {
		if level := scan.levels.i16(2 * i); level == endOfSweep {
			d.sweep.finish()
		} else if bin, ours := d.binOf(scan.hz(i)); ours {
			d.sweep.place(bin, hundredths(level), time.Time{})
		}
	}
	return nil
}

func (d *decoder) takePanoramaScan(a *attribute) error {
	values, ok := a.spectrum()
	if !ok {
		return errMalformed
	}
	if a.tag == tagDScan && d.used == 0 && a.header.has(12) {
		if step := float64(a.header.u32(8)); differs(step, d.axis.StepHz) && !d.setScan(d.axis.StartHz, d.stopHz, step) {
			return errMalformed
		}
	}
	var at time.Time
	bin, placed := 0, false
	if a.tag == tagPScan {
		at = a.header.time(24)
		if firstHz := a.header.u64(40); firstHz != 0 {
			bin, placed = d.binOf(float64(firstHz))
		}
	}
	for i := range a.items {
		var err error
		switch level := values.i16(2 * i); {
		case level == endOfSweep:
			err, placed = d.sweep.end(), false
		case placed:
			d.sweep.place(bin+i, hundredths(level), at)
			d.sweep.anchored = false
		default:
			err = d.sweep.follow(hundredths(level), at)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
