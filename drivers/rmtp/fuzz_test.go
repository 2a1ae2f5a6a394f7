package rmtp

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"slices"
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

// Whatever any function or channel emits can be stored.
func FuzzPayloads(f *testing.F) {
	f.Add(byte(5), []byte("DEVICE=x,ifbw=9kHz,afc=on"), []byte(seedDescription), []byte(seedData), byte(0), []byte("\x01\x00\x00\x00\x01\x00\x00\x00ab"))
	for _, layout := range Layouts {
		selector := slices.Index(frame.Functions, layout.Task.Function)
		if layout.Channel {
			selector += len(frame.Functions)
		}
		for kind := range byte(9) {
			f.Add(byte(selector), []byte("DEVICE=x"), Unhex(layout.Header), Unhex(layout.Data), kind, Unhex(layout.Data))
		}
	}
	f.Fuzz(func(t *testing.T, selector byte, parameters, header, data []byte, kind byte, last []byte) {
		var coded []byte
		feed := newFeed(request{function: functions[frame.Functions[int(selector)%len(frame.Functions)]]}, func(m *drivers.Measurement) error {
			meta, err := frame.NewMeta(frame.Summary{Station: "s", Device: m.Setup.Device}, m.Setup.Settings)
			if err == nil && m.Setup.Points < 1<<16 { // larger ones would only slow the search
				coded, err = m.Append(coded[:0], &meta.Settings)
			}
			if err != nil || m.Type == frame.TypeData && (len(m.Levels) != m.Setup.Points || len(m.Readings) != len(m.Setup.Readings)) {
				t.Errorf("%d levels and %d readings with %+v: %v", len(m.Levels), len(m.Readings), m.Setup, err)
			}
			return nil
		}, login{}, slog.New(slog.DiscardHandler))
		if feed.wideband && int(selector) >= len(frame.Functions) {
			feed.startChannel(channelRequest{name: "a", wireName: "a", audio: true})
		}
		for _, p := range []packet{
			{kind: frame.TypeDeviceParameters, payload: parameters}, {kind: frame.TypeDescription, payload: header},
			{payload: data}, {kind: frame.DataType(kind), payload: last}, {payload: data},
		} {
			_ = feed.take(p)
		}
		_ = feed.main.flush()
	})
}

// Texts and the answers to queries give valid UTF-8 and JSON, and no trace shows the password.
func FuzzAnswers(f *testing.F) {
	f.Add([]byte("RESULT:REFUSE;CID:1;PRI:2;FUNC:FSCAN;Info: \xc3\xa6;x\n"), uint8(3))
	f.Add([]byte("RMTP:PARAM:IFBW=9KHZ;9KHZ,PASSWD=ABABC"), uint8(35))
	f.Add([]byte("11000001\x01"), uint8(0))
	f.Add([]byte("\x00\x00\xe9\x42\x00\x00\x1f\x42"), uint8(0))
	secret, _ := newLogin("u", "ababc")
	f.Fuzz(func(t *testing.T, answer []byte, split uint8) {
		text := secret.text(answer)
		if r := parseResult(text); !utf8.ValidString(r.status + r.info + r.channel + heldBy(r)) {
			t.Errorf("%+v is not UTF-8", r)
		}
		var minutes DeviceMinutes
		_ = parseMinutes("DTIME", answer, &minutes.Receiver, &minutes.DirectionFinder)
		states, _ := parseStates(answer, []string{"11000001", "a long name"})
		if _, err := json.Marshal([]any{setupOf(parsePairs(text)), parsePosition(answer), minutes, states}); err != nil {
			t.Error(err)
		}
		var shown []byte
		trace := tracer{login: secret, show: func(_ bool, data []byte) { shown = append(shown, data...) }}
		for part := range slices.Chunk(answer, int(split)+1) {
			trace.received(part)
		}
		if trace.flush(); len(shown) != len(answer) || bytes.Contains(bytes.ToLower(shown), []byte("ababc")) {
			t.Errorf("the trace of %q is %q", answer, shown)
		}
	})
}
