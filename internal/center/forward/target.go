package forward

import (
	"context"
	"fmt"
	"sync"

	"rfgate/internal/api"
	"rfgate/internal/frame"
	"rfgate/uplink"
)

// target is the other center, as the uplink sees it.
type target struct {
	link *link

	mu     sync.Mutex
	center *uplink.Center
	// joinedAs is what the other center calls this one. A new code may change it.
	joinedAs string
}

// connect reads the credential again only if it has not served.
func (t *target) connect() (*uplink.Center, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.center != nil && t.link.uplink.Status().Error == "" {
		return t.center, nil
	}
	credential, err := uplink.LoadCredential(t.link.dir)
	if err != nil && t.center == nil {
		return nil, fmt.Errorf("%s has no credential that can be read; join again with a new code", t.link.dir)
	} else if err == nil && credential.Station != t.joinedAs {
		t.disconnect()
		t.center, t.joinedAs = uplink.NewCenter(credential.Station, t.link.dir), credential.Station
	}
	return t.center, nil
}

func (t *target) disconnect() {
	if t.center != nil {
		_ = t.center.Close()
	}
}

// Write refuses nothing. This center's store has what the other refuses, so that is noted for a resend, and not set aside.
func (t *target) Write(ctx context.Context, frames []frame.Frame) ([]frame.Refusal, error) {
	center, err := t.connect()
	if err != nil {
		return nil, err
	}
	var receipt api.Receipt
	if err := center.Call(ctx, api.ForwardPath, frame.EncodeBatch(frames), &receipt); err != nil {
		return nil, err
	}
	if receipt.Stored+len(receipt.Refused) != len(frames) {
		return nil, fmt.Errorf("the center acknowledged %d of %d frames", receipt.Stored, len(frames))
	} else if len(receipt.Refused) == 0 {
		return nil, nil
	}
	m := missed{period: period{frame.MaxUnixMilli, 0}, Frames: uint64(len(receipt.Refused)), Why: receipt.Refused[0].Reason}
	for _, refusal := range receipt.Refused {
		if refusal.Index < 0 || refusal.Index >= len(frames) {
			return nil, fmt.Errorf("the center refused frame %d of %d", refusal.Index, len(frames))
		}
		f := frames[refusal.Index]
		m.period, m.Stations = m.union(period{f.UnixMilli, f.UnixMilli}), append(m.Stations, f.Meta.Summary.Station)
	}
	return nil, t.link.change(func(s *state) {
		_, known := s.Missed[missedRefused]
		if s.miss(missedRefused, m); !known {
			t.link.log.Warn("the other center refuses frames; \"rfcenter center list\" has the remedy", "what", s.Missed[missedRefused].String())
		}
	})
}

// Ping succeeds if there is a credential: a link has nothing that it may ask.
func (t *target) Ping(context.Context) error {
	_, err := t.connect()
	return err
}

func (t *target) Close() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.disconnect()
	return nil
}
