package rmtp

import (
	"bytes"

	"rfgate/drivers"
	"rfgate/internal/frame"
)

// maxHeld is above the three frames that start each of the most channels.
const maxHeld = 1024

// outbox is the way to one Measure's emit.
type outbox struct {
	emit drivers.Emit
	// err is what emit returned, after which it is not called again.
	err error

	// holding is set while a request that was refused is tried again. Until the
	// outcome is known, the conversation is held and measurements are dropped,
	// since they would get the wrong time.
	holding bool
	held    []drivers.Measurement
}

func (o *outbox) put(m *drivers.Measurement) error {
	if o.holding {
		return o.hold(m)
	}
	if o.err == nil {
		o.err = o.emit(m)
	}
	return o.err
}

func (o *outbox) hold(m *drivers.Measurement) error {
	if isMeasured(m.Type) {
		return nil
	}
	kept := *m
	kept.Raw = bytes.Clone(m.Raw)
	if o.held = append(o.held, kept); len(o.held) == maxHeld {
		return o.release()
	}
	return nil
}

func (o *outbox) release() error {
	o.holding = false
	for i := range o.held {
		_ = o.put(&o.held[i])
	}
	o.held = nil
	return o.err
}

func isMeasured(kind frame.DataType) bool {
	return kind == frame.TypeData || kind == frame.TypeAudio || kind == frame.TypeChannelAudio
}
