package importer

import (
	"cmp"
	"errors"
	"fmt"

	"rfgate/drivers"
	"rfgate/drivers/source"
	"rfgate/internal/frame"
)

const (
	// DefaultTask is the same for every file, so that files add up, and a renamed one is still itself.
	DefaultTask = "import"
	// maxKnown is above the setups and stations that a source has in use at once.
	maxKnown = 1 << 14
)

// Labels are what the user says that the frames are.
type Labels struct {
	// Station must agree with a source that names its own, unless Rename is set.
	Station string
	Rename  bool
	// Task, if set, replaces that of a recording. A station's own frames keep theirs.
	Task string
}

func (l Labels) station(named string) (string, error) {
	if named != "" && l.Station != "" && named != l.Station && !l.Rename {
		return "", fmt.Errorf("it holds frames of station %q, not %q; leave --station out, or add --rename", named, l.Station)
	}
	return cmp.Or(l.Station, named), nil
}

// framer makes frames of records.
type framer struct {
	Labels
	known   map[likeness]shared
	renamed map[*frame.Meta]*frame.Meta
}

type likeness struct {
	setup                                  *drivers.Setup
	function                               frame.Function
	station, place, task, center, receiver string
}

type shared struct {
	meta   *frame.Meta
	origin uint64
}

func newFramer(labels Labels) *framer {
	return &framer{Labels: labels, known: map[likeness]shared{}, renamed: map[*frame.Meta]*frame.Meta{}}
}

// frameOf returns a frame that has no data yet, and the content for it.
func (f *framer) frameOf(r *source.Record) (made frame.Frame, content frame.Content, err error) {
	key := likeness{r.Setup, r.Function, r.Station, r.Place, r.Task, r.OrderingCenter, r.Receiver}
	s, found := f.known[key]
	if !found {
		if s, err = f.share(r); err != nil {
			return made, content, err
		}
		if len(f.known) >= maxKnown {
			clear(f.known)
		}
		f.known[key] = s
	}
	at := r.Time.UnixMilli()
	if at < 0 || at > frame.MaxUnixMilli {
		return made, content, source.Bad(fmt.Errorf("its time, %s, is not within the years 1970 to 9999", r.Time.UTC().Format("2006-01-02 15:04:05")))
	}
	content = r.Content
	content.Clock, content.Provisional = frame.Clock{Source: frame.ClockImported}, r.Unfinished
	if err := content.AgreesWith(&s.meta.Settings); err != nil {
		return made, content, source.Bad(err)
	}
	return frame.Frame{ID: frame.ID{Origin: s.origin, Sequence: r.Sequence}, Type: r.Type, UnixMilli: at, Meta: s.meta}, content, nil
}

func (f *framer) share(r *source.Record) (s shared, _ error) {
	station, err := f.station(r.Station)
	if station = cmp.Or(station, r.Place); err != nil {
		return s, err
	} else if station == "" {
		return s, errors.New("it names no station; give one with --station")
	}
	setup := cmp.Or(r.Setup, &drivers.Setup{})
	summary := frame.Summary{
		Station: station, Task: cmp.Or(f.Task, r.Task, DefaultTask), Function: r.Function,
		Receiver: r.Receiver, Device: setup.Device, Antenna: setup.Antenna, OrderingCenter: r.OrderingCenter,
	}
	if s.meta, err = frame.NewMeta(summary, setup.Settings); err != nil {
		return s, source.Bad(err)
	}
	s.origin = source.ID(summary, s.meta.SettingsJSON, r).Origin
	return s, nil
}

// relabel puts a station's own frame under the user's station id.
func (f *framer) relabel(own frame.Frame) (_ frame.Frame, err error) {
	summary := own.Meta.Summary
	if summary.Station, err = f.station(summary.Station); err != nil || summary.Station == own.Meta.Summary.Station {
		return own, err
	}
	if f.renamed[own.Meta] == nil {
		if len(f.renamed) >= maxKnown {
			clear(f.renamed)
		}
		f.renamed[own.Meta], err = frame.NewMeta(summary, own.Meta.Settings)
	}
	own.Meta = f.renamed[own.Meta]
	return own, err
}
