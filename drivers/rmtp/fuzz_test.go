package rmtp

import (
	"bytes"
	"errors"
	"io"
	"log/slog"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"rfgate/drivers"
	"rfgate/internal/frame"
)

const (
	seedHeader      = "\xee\xee\xee\xee\x1a\x00\xe8\x07\x03\x0f\x0a\x14\x1e\x90\x01\x00"
	seedData        = "\x03\x00\x00\x00\x00\x00\x00\x00\xd2\x04\x6a\xff\x70\x17"
	seedDescription = "\x01\x01\x00\x00\xc6\x3e\x05\x00\x00\x00\x00\x50\x89\x3f\x05\x00\x00\x00\x00\xa8\x61\x00\x00\x00\x00\x00\x00\x03\x00\x00\x00"
)

// Every byte is in a packet, counted as skipped, or still unread.
func FuzzReader(f *testing.F) {
	f.Add([]byte(seedHeader+seedData+"\xee"+seedHeader+seedHeader+seedData), true, false)
	f.Add([]byte("xRESULT:FAILURE\n"+seedHeader+seedData), false, true)
	f.Fuzz(func(t *testing.T, stream []byte, trickle, replyDue bool) {
		source := bytes.NewReader(stream)
		r := newReader(source)
		if trickle {
			r.from = iotest.OneByteReader(source)
		}
		inPackets := 0
		for {
			p, err := r.next(replyDue)
			if err != nil {
				if !errors.Is(err, io.EOF) && !errors.Is(err, drivers.ErrRefused) {
					t.Fatal(err)
				}
				break
			}
			inPackets += headerBytes + len(p.payload)
		}
		if total := inPackets + int(r.skipped) + len(r.unread) + source.Len(); !replyDue && total != len(stream) {
			t.Errorf("%d of %d bytes are accounted for", total, len(stream))
		}
	})
}

// Whatever is emitted can be stored.
func FuzzScan(f *testing.F) {
	f.Add("DEVICE=x,ifbw=9kHz,afc=on", []byte(seedDescription), []byte(seedData), []byte("\x01\x00\x00\x00\x01\x00\x00\x00ab"))
	f.Fuzz(func(t *testing.T, parameters string, description, first, second []byte) {
		d := newScanDecoder(func(m *drivers.Measurement) error {
			if _, err := frame.NewMeta(frame.Summary{Station: "s", Device: m.Setup.Device}, m.Setup.Settings); err != nil || len(m.Levels) != m.Setup.Points {
				t.Errorf("%d levels with %+v: %v", len(m.Levels), m.Setup, err)
			}
			return nil
		}, slog.New(slog.DiscardHandler))
		_ = errors.Join(d.report(parseDeviceParameters(decodeText([]byte(parameters)))), d.describe(description),
			d.data(packet{payload: first}), d.data(packet{payload: second}), d.flush())
	})
}

func FuzzResult(f *testing.F) {
	f.Add([]byte("RESULT:REFUSE;CID:1;PRI:2;FUNC:FSCAN;Info: \xc3\xa6;x\n"))
	f.Fuzz(func(t *testing.T, text []byte) {
		if r := parseResult(decodeText(text)); !utf8.ValidString(r.status + r.info + r.holder + r.priority + r.running) {
			t.Errorf("%+v is not UTF-8", r)
		}
	})
}
