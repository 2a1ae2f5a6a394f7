package rmtpsim

import (
	"context"
	"time"
)

// run is a measurement in progress. Commands change it only while it is paused.
type run struct {
	main     *task
	channels []*task
	// number counts the measurements of the main task.
	number int
	audio  bool
	// audioUntil is the time that the audio sent so far reaches.
	audioUntil time.Time
}

func (c *client) resume(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	c.pause = func() {
		cancel()
		<-done
	}
	go func(r *run, held *claim) {
		defer close(done)
		c.measure(ctx, r, held)
	}(c.running, c.claim)
}

// measure sends data until ctx ends, the client goes or is pre-empted, or the source runs dry.
func (c *client) measure(ctx context.Context, r *run, held *claim) {
	var pace <-chan time.Time
	if c.Interval > 0 {
		pace = time.Tick(c.Interval)
	}
	var out []byte
	for ctx.Err() == nil {
		select {
		case <-held.ended:
			return
		default:
		}
		at := c.now()
		if !c.draw(r.main, at) {
			return
		}
		var hangUp bool
		if out, hangUp = c.appendMeasurement(out[:0], r.main, r.number, at); !hangUp {
			out = c.appendChannelsAndAudio(out, r, at)
		}
		if r.number++; !c.write(out) || hangUp {
			_ = c.conn.Close()
			return
		}
		if pace != nil {
			select {
			case <-pace:
			case <-ctx.Done():
			}
		}
	}
}

func (s *Server) appendMeasurement(dst []byte, t *task, number int, at time.Time) (_ []byte, hangUp bool) {
	entries, size := s.packing(t)
	for first := 0; first < entries && !hangUp; first += size {
		start := len(dst)
		dst = endFrame(t.appendData(appendHeader(dst, at, typeData, 0), first, min(first+size, entries)), start)
		if s.Fault != nil && t.function != channelFunction {
			var send []byte
			send, hangUp = s.Fault(number, first/size, dst[start:])
			dst = append(dst[:start], send...)
		}
	}
	return dst, hangUp
}

func (s *Server) appendChannelsAndAudio(dst []byte, r *run, at time.Time) []byte {
	blocks := r.audioDue(at)
	if !r.main.isWideband() {
		return r.main.appendAudio(dst, at, blocks)
	}
	for _, t := range r.channels {
		if s.draw(t, at) {
			dst, _ = s.appendMeasurement(dst, t, r.number, at)
			dst = t.appendAudio(dst, at, blocks)
		}
	}
	return dst
}
