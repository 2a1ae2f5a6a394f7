package agent

import (
	"cmp"
	"sync/atomic"
	"time"

	"rfgate/agent/config"
	"rfgate/drivers"
	"rfgate/drivers/source"
	"rfgate/internal/frame"
)

// recorder gives measurements their identity and time, and queues them.
type recorder struct {
	queue interface {
		Add(frame.Frame)
		AddLocal(frame.Frame)
	}
	// followed is the same queue, for receivers that read files.
	followed drivers.Queue
	clock    func() (time.Time, frame.Clock)
	origin   uint64
	sequence atomic.Uint64
	// station is the Meta of frames that belong to no task.
	station *frame.Meta
	tap     tap
	recent  recentLevels
}

func newRecorder(cfg *config.Config, clock func() (time.Time, frame.Clock)) (*recorder, error) {
	station, err := frame.NewMeta(frame.Summary{Station: cfg.Station, ControllingCenter: cfg.Center}, frame.Settings{})
	return &recorder{clock: clock, origin: frame.NewOrigin(), station: station}, err
}

// now is the station's time.
func (r *recorder) now() time.Time {
	now, _ := r.clock()
	return now
}

// makeFrame encodes content into the memory of scratch.
func (r *recorder) makeFrame(dataType frame.DataType, meta *frame.Meta, content frame.Content, scratch []byte) (frame.Frame, error) {
	now, quality := r.clock()
	content.Clock = quality
	data, err := content.Append(scratch[:0], &meta.Settings)
	if err != nil {
		return frame.Frame{}, err
	}
	id := frame.ID{Origin: r.origin, Sequence: r.sequence.Add(1) - 1}
	return frame.Frame{ID: id, Type: dataType, UnixMilli: min(max(now.UnixMilli(), 0), frame.MaxUnixMilli), Meta: meta, Data: data}, nil
}

func (r *recorder) gapFrame(gap frame.Gap) frame.Frame {
	f, _ := r.makeFrame(frame.TypeGap, r.station, frame.Content{Gap: &gap}, nil) // a gap is always valid
	return f
}

// recordGap records time in which a task or a receiver measured nothing.
func (r *recorder) recordGap(summary frame.Summary, gap frame.Gap) {
	if meta, err := frame.NewMeta(summary, frame.Settings{}); err == nil {
		f, _ := r.makeFrame(frame.TypeGap, meta, frame.Content{Gap: &gap}, nil)
		r.queue.Add(f)
	}
}

func (r *recorder) recordPosition(position *frame.Position) {
	if position != nil {
		f, _ := r.makeFrame(frame.TypePosition, r.station, frame.Content{Position: position}, nil) // checked with the configuration
		r.queue.Add(f)
	}
}

// taskRecorder records one task's measurements, for one goroutine.
type taskRecorder struct {
	*recorder
	summary frame.Summary
	upload  config.Upload
	metas   map[*drivers.Setup]knownMeta
	scratch []byte
}

type knownMeta struct {
	meta *frame.Meta
	// origin is that of recorded frames.
	origin uint64
}

// maxKnownSetups is above the setups that a task has at once, with all its channels.
const maxKnownSetups = 1024

func (r *recorder) forTask(task config.Task, receiver config.Receiver) *taskRecorder {
	part := task.Parts[0]
	summary := r.station.Summary
	summary.Task, summary.Function, summary.Service, summary.Tags = task.Name, part.Function, task.Service, task.Tags
	summary.Receiver, summary.Antenna = receiver.Name, receiver.Antenna
	summary.OrderingCenter, summary.Priority = part.Center, part.Priority
	return &taskRecorder{recorder: r, summary: summary, upload: task.Upload, metas: map[*drivers.Setup]knownMeta{}}
}

func (t *taskRecorder) frameOf(m *drivers.Measurement) (frame.Frame, error) {
	if m.Recorded != nil {
		return t.recordedFrame(m)
	}
	known, err := t.metaOf(m)
	if err != nil {
		return frame.Frame{}, err
	}
	return t.makeFrame(m.Type, known.meta, m.Content, t.scratch)
}

func (t *taskRecorder) record(m *drivers.Measurement) error {
	f, err := t.frameOf(m)
	if err != nil {
		return err
	}
	t.scratch = f.Data
	if t.tap.watched.Load() {
		t.tap.show(f, m)
	}
	if m.Type == frame.TypeData && m.Recorded == nil {
		t.recent.keep(f.ID.Sequence, m.Levels)
	}
	if t.uploads(m) {
		t.queue.Add(f)
	} else if m.Type == frame.TypeData {
		t.queue.AddLocal(f)
	}
	return nil
}

// uploads leaves out, on a thin link, the measurements and the messages that set each turn up.
func (t *taskRecorder) uploads(m *drivers.Measurement) bool {
	switch m.Type {
	case frame.TypeData, frame.TypeResult, frame.TypeDescription, frame.TypeDeviceParameters:
		// Bearings have no statistics, and only the files can tell that a task has them.
		return t.upload == config.UploadAll || m.Recorded != nil && m.Recorded.Function.FindsDirection()
	}
	return true
}

func (t *taskRecorder) metaOf(m *drivers.Measurement) (knownMeta, error) {
	setup := m.Setup
	if known, is := t.metas[setup]; is {
		return known, nil
	}
	summary := t.summary
	if m.Recorded != nil {
		summary.Function, summary.OrderingCenter = m.Recorded.Function, cmp.Or(m.Recorded.OrderingCenter, summary.OrderingCenter)
	}
	summary.Device = setup.Device
	if setup.Antenna != "" { // the receiver knows best which one it switched to
		summary.Antenna = setup.Antenna
	}
	meta, err := frame.NewMeta(summary, setup.Settings)
	if err != nil {
		return knownMeta{}, err
	}
	known := knownMeta{meta: meta}
	if m.Recorded != nil {
		known.origin = source.ID(summary, meta.SettingsJSON, &source.Record{}).Origin
	}
	if len(t.metas) >= maxKnownSetups {
		clear(t.metas)
	}
	t.metas[setup] = known
	return known, nil
}
