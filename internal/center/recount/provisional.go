package recount

import (
	"slices"

	"rfgate/internal/frame"
)

// maxAtOnce is above the sweeps that one task has in a second, the coarsest time that a source gives.
const maxAtOnce = 1024

// wholeSweeps passes frames on, in order, but for the beginnings of sweeps whose whole has come
// since. A beginning has a shorter axis, and so another key, if its source did not yet show the rest.
type wholeSweeps struct {
	use        func(frame.Frame) error
	atOnce     []frame.Frame
	superseded []frame.Frame
}

func (w *wholeSweeps) add(f frame.Frame) (err error) {
	if len(w.atOnce) == maxAtOnce || len(w.atOnce) > 0 && w.atOnce[0].UnixMilli != f.UnixMilli {
		err = w.flush()
	}
	w.atOnce = append(w.atOnce, f)
	return err
}

func (w *wholeSweeps) flush() error {
	for _, f := range w.atOnce {
		if stamp, _ := f.Stamp(); stamp.Provisional && slices.ContainsFunc(w.atOnce, func(other frame.Frame) bool { return extends(other, f) }) {
			w.superseded = append(w.superseded, f)
		} else if err := w.use(f); err != nil {
			return err
		}
	}
	w.atOnce = w.atOnce[:0]
	return nil
}

// extends reports whether a sweep has every level of another, in the same order, and more.
func extends(whole, part frame.Frame) bool {
	w, p := &whole.Meta.Settings, &part.Meta.Settings
	var all, some frame.Content
	if w.Points <= p.Points || w.Unit != p.Unit || all.Decode(whole) != nil || some.Decode(part) != nil || len(some.Levels) == 0 {
		return false
	}
	// A hertz allows for an axis that was fitted to more points.
	const slackHz = 1
	if w.FrequencyOf(0) > p.FrequencyOf(0)+slackHz || w.FrequencyOf(w.Points-1) < p.FrequencyOf(p.Points-1)-slackHz {
		return false
	}
	rest := some.Levels
	for _, level := range all.Levels {
		if len(rest) > 0 && level == rest[0] {
			rest = rest[1:]
		}
	}
	return len(rest) == 0
}
