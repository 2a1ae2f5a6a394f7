package stats

import "rfgate/internal/frame"

// Watched is a window's history of the watched frequencies.
type Watched struct {
	Span
	Threshold Threshold
	Channels  []Channel
	// Minutes are those in which there were sweeps.
	Minutes []WatchedMinute
}

// WatchedMinute has a figure for each watched channel.
type WatchedMinute struct {
	UnixMilli int64
	Figures   []Figure
}

// DecodeWatched reads a frame of frame.TypeWatched.
func DecodeWatched(f frame.Frame) (*Watched, error) {
	span, r := openRow(f, frame.TypeWatched)
	method, channels, err := readMethod(r.sized())
	r.require(err == nil && len(channels) <= MaxWatched)
	w := &Watched{Span: span, Threshold: method.Threshold, Channels: channels}
	var t table
	for len(r.rest) > 0 {
		minute := WatchedMinute{f.UnixMilli + r.number(int64(windowMinutes-1))*minuteMillis, figuresOf(channels)}
		r.require(len(w.Minutes) < windowMinutes)
		if t.read(r, len(channels), true, false); r.err == nil {
			t.addTo(minute.Figures)
			w.Minutes = append(w.Minutes, minute)
		}
	}
	if r.err != nil {
		return nil, r.err
	}
	return w, nil
}

// DecodeMaxHold returns the sweeps behind a frame of frame.TypeMaxHold. Its levels are in frame.Content.
func DecodeMaxHold(f frame.Frame) (Span, error) {
	span, r := openRow(f, frame.TypeMaxHold)
	return span, r.err
}
