package rmtp

import (
	"errors"
	"log/slog"
	"math"
	"slices"
	"strconv"
	"strings"

	"rfgate/drivers"
	"rfgate/internal/frame"
)

const (
	// widebandID stands for the wideband function itself. Its channels have the ids above.
	widebandID = 100
	// gsmBlockBytes hold 320 samples.
	gsmBlockBytes = 65
)

var errUnusable = errors.New("unusable data")

// feed makes measurements of a connection's packets. One that is not part of a
// sweep is emitted as it comes, and leaves a sweep in progress alone.
type feed struct {
	main  *track
	login login
	// channels are in the order of their start.
	channels []*channel
	wideband bool
	// skipped is the garbage since the function's last data, whatever came between.
	skipped int64
}

type channel struct {
	*track
	channelRequest
	// id is 0 until the server has described the channel.
	id byte
}

func newFeed(r request, emit drivers.Emit, login login, log *slog.Logger) *feed {
	return &feed{main: newTrack(r.function, "", emit, log), login: login, wideband: slices.Contains(r.takes, "channels")}
}

func (f *feed) startChannel(r channelRequest) *channel {
	c := &channel{track: newTrack(channelFunction, r.name, f.main.emit, f.main.log), channelRequest: r}
	f.channels = append(f.channels, c)
	return c
}

func (f *feed) withID(id byte) *channel {
	for _, c := range f.channels {
		if c.id == id {
			return c
		}
	}
	return nil
}

func (f *feed) named(wireName string) *channel {
	for _, c := range f.channels {
		if strings.EqualFold(c.wireName, wireName) {
			return c
		}
	}
	return nil
}

// starting is the channel that awaits its description, if any.
func (f *feed) starting() *channel { return f.withID(0) }

// take returns errUnusable for a packet that makes no sense.
func (f *feed) take(p packet) error {
	err := f.route(p)
	if p.kind != frame.TypeData && !errors.Is(err, errUnusable) {
		f.skipped += p.skipped
	}
	return err
}

func (f *feed) route(p packet) error {
	switch p.kind {
	case frame.TypeData:
		return f.data(p)
	case frame.TypeAudio:
		return f.main.audio(p, p.payload)
	case frame.TypeChannelAudio:
		return f.channelAudio(p)
	case frame.TypeDescription:
		return f.describe(p)
	case frame.TypeDeviceParameters:
		if c := f.starting(); c != nil {
			return c.report(p, f.login.text(p.payload))
		}
		return f.main.report(p, f.login.text(p.payload))
	case frame.TypeResult:
		text, t := f.login.text(p.payload), f.main
		if c := f.named(parseResult(text).channel); c != nil {
			t = c.track
		}
		return t.put(p, t.plain, frame.Content{Text: text})
	case frame.TypePosition:
		if position := parsePosition(p.payload); position != nil {
			return f.main.put(p, f.main.plain, frame.Content{Position: position})
		}
	}
	if !p.kind.FromReceiver() {
		return errUnusable // these numbers mean something else in the store
	}
	return f.main.put(p, f.main.plain, frame.Content{Raw: p.payload})
}

// channelAt returns the channel whose id a payload begins with, if there is one.
func (f *feed) channelAt(payload []byte) *channel {
	if len(payload) == 0 || payload[0] <= widebandID {
		return nil
	}
	return f.withID(payload[0])
}

func (f *feed) data(p packet) error {
	t := f.main
	if c := f.channelAt(p.payload); c != nil {
		t = c.track
	}
	if !t.isDescribed() {
		return errUnusable
	}
	p.skipped += f.skipped
	err := t.data(t, p)
	switch {
	case errors.Is(err, errUnusable):
	case t == f.main:
		f.skipped = 0
	default:
		f.skipped = p.skipped
	}
	return err
}

func (f *feed) channelAudio(p packet) error {
	switch c := f.channelAt(p.payload); {
	case c == nil:
		return f.main.put(p, f.main.plain, frame.Content{Raw: p.payload})
	case c.channelRequest.audio:
		return c.track.audio(p, p.payload[1:])
	}
	return nil // RMTP turns audio on for all channels or none
}

func (f *feed) describe(p packet) error {
	if !f.wideband || len(p.payload) < 2 || p.payload[1] <= widebandID {
		return f.main.takeDescription(p)
	}
	id := p.payload[1]
	c := f.named(decodeText(p.payload[min(len(p.payload), channelDescriptionBytes):]))
	if c == nil { // the server has shortened or changed the name
		if c = f.withID(id); c == nil {
			c = f.starting()
		}
	}
	if other := f.withID(id); c == nil || other != nil && other != c {
		return errors.New("the server describes a channel that was not started, or gives two channels one id; check the server")
	}
	c.id = id
	return c.takeDescription(p)
}

// parsePosition returns nil unless the payload is a place on Earth. RMTP marks an
// invalid coordinate with -1, and a GPS without a fix gives zeros.
func parsePosition(payload []byte) *frame.Position {
	if len(payload) != 8 {
		return nil
	}
	longitude, latitude := decimalOf(float32At(payload)), decimalOf(float32At(payload[4:]))
	if longitude == -1 || latitude == -1 || longitude == 0 && latitude == 0 || !(math.Abs(longitude) <= 180 && math.Abs(latitude) <= 90) {
		return nil
	}
	return &frame.Position{Latitude: latitude, Longitude: longitude}
}

func float32At(b []byte) float32 { return math.Float32frombits(le.Uint32(b)) }

// decimalOf widens 116.4 to 116.4, and not to 116.40000152587891.
func decimalOf(x float32) float64 {
	wide, _ := strconv.ParseFloat(strconv.FormatFloat(float64(x), 'g', -1, 32), 64)
	return wide
}
