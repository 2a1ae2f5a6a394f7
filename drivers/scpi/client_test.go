package scpi_test

import (
	"context"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"rfgate/drivers/link"
	"rfgate/drivers/scpi"
)

func TestValues(t *testing.T) {
	for name, test := range map[string]struct {
		reply  string
		format scpi.Format
		limit  int
		want   string
	}{
		"block without a terminator":   {"#14\xc2\xdc\x00\x00", scpi.Real32BigEndian, 1, "[-110]"},
		"line feed within a block":     {"#14\xc2\x0a\x00\x00\n", scpi.Real32BigEndian, 9, "[-34.5]"},
		"little-endian with CR LF":     {"#208\x00\x00\xdc\xc2\x00\x00\x0a\xc2\r\n", scpi.Real32LittleEndian, 2, "[-110 -34.5]"},
		"64 bits, length in brackets":  {"#(8)\xc0\x5b\x80\x00\x00\x00\x00\x00\n", scpi.Real64BigEndian, 1, "[-110]"},
		"empty block":                  {"#10\n", scpi.Real32BigEndian, 1, "[]"},
		"binary overload and no value": {"#18\x7e\x94\xf5\x6a\x7e\x95\x1b\xee\n", scpi.Real32BigEndian, 2, "[NaN NaN]"},
		"text overload and no value":   {"+9.90000000E+37,-9.9E37,9.91E37,-3\n", scpi.ASCII, 4, "[NaN NaN NaN -3]"},
		"text within a block":          {"#9000000029 -1.390530e+01, -7.108871e+01\n", scpi.ASCII, 2, "[-13.9053 -71.08871]"},
		"trailing comma":               {"-1.5,-2,\r\n", scpi.ASCII, 2, "[-1.5 -2]"},
		"bare #0 for no data":          {"#0\n", scpi.ASCII, 2, "[]"},
		"block above the limit":        {"#9999999999", scpi.Real32BigEndian, math.MaxInt32, ""},
		"line above the limit":         {strings.Repeat("1,", 100) + "\n", scpi.ASCII, 2, ""},
		"text where a block is due":    {"-1.5,-2\n", scpi.Real32BigEndian, 2, ""},
		"part of a number":             {"#13abc\n", scpi.Real32BigEndian, 2, ""},
		"negative length":              {"#2-1\n", scpi.Real32BigEndian, 2, ""},
		"hole in a list":               {"1,,2\n", scpi.ASCII, 3, ""},
	} {
		t.Run(name, func(t *testing.T) {
			onBothLinks(t, replies(map[string]string{"TRAC?": test.reply}), func(t *testing.T, c *scpi.Client) {
				got, err := c.Values(t.Context(), nil, "TRAC?", test.format, test.limit)
				if test.want == "" {
					wantError(t, err, scpi.ErrReply)
				} else if err != nil || fmt.Sprint(got) != test.want {
					t.Errorf("got %v, %v", got, err)
				}
			})
		})
	}
}

func TestLateReplyIsNotTakenForTheNext(t *testing.T) {
	onBothLinks(t, func(w io.WriteCloser, line string) bool {
		if line == "SLOW?" {
			time.Sleep(6 * brief)
			_, _ = io.WriteString(w, "1\n"+identity+"\n#14\xc2\x0a\x00\x00")
		}
		return false
	}, func(t *testing.T, c *scpi.Client) {
		c.Options.Timeout = brief
		_, err := c.Query(t.Context(), "SLOW?")
		wantError(t, err, link.ErrTimeout)
	})
}

func TestIndefiniteBlockOfKnownSize(t *testing.T) {
	onBothLinks(t, replies(map[string]string{"DATA?": "#0\x01\x02\x0a\x03\n"}), func(t *testing.T, c *scpi.Client) {
		if got, err := c.Block(t.Context(), "DATA?", 4); string(got) != "\x01\x02\x0a\x03" {
			t.Errorf("got %q, %v", got, err)
		}
	})
}

func TestEmptyReplyIsAReply(t *testing.T) {
	onBothLinks(t, replies(map[string]string{"DATA?": "#11a\r\n", "EMPTY?": "\n"}), func(t *testing.T, c *scpi.Client) {
		must(c.Block(t.Context(), "DATA?", 1))
		if got, err := c.Query(t.Context(), "EMPTY?"); got != "" || err != nil {
			t.Errorf("got %q, %v", got, err)
		}
	})
}

func TestCommandsAnsweredWithBlankLines(t *testing.T) {
	onBothLinks(t, replies(map[string]string{"SET": "\n", "*CLS": "\n"}), func(t *testing.T, c *scpi.Client) {
		c.Options.SkipBlankLines = true
		must(0, c.Send(t.Context(), "SET"))
		must(0, c.Send(t.Context(), "SET"))
	})
}

func TestInstrumentThatTakesOneLinePerRead(t *testing.T) {
	t.Parallel()
	c := connect(t, listen(t, func(rw io.ReadWriteCloser) {
		defer rw.Close()
		data := make([]byte, 256)
		for n, err := rw.Read(data); err == nil; n, err = rw.Read(data) {
			first, _, _ := strings.Cut(string(data[:n]), "\n")
			usual(rw, first)
			time.Sleep(5 * time.Millisecond)
		}
	}), scpi.Options{CommandGap: 500 * time.Millisecond})
	must(0, c.Send(t.Context(), "*CLS"))
	wantInStep(t, c)
}

func TestErrorQueue(t *testing.T) {
	var queue atomic.Int32
	entries := []string{`0, "No error"`, `-103,"Invalid separator;DEL "192.0.2.5",1"`, `-1.13000e+02,"x"`}
	onBothLinks(t, func(w io.WriteCloser, line string) bool {
		if line == "BAD" {
			queue.Store(2)
		} else if line == "SYST:ERR?" && queue.Load() > 0 {
			_, _ = fmt.Fprintln(w, entries[queue.Add(-1)+1])
			return true
		}
		return false
	}, func(t *testing.T, c *scpi.Client) {
		want := scpi.Errors{{Code: -113, Text: "x"}, {Code: -103, Text: `Invalid separator;DEL "192.0.2.5",1`}}
		if got, err := c.Set(t.Context(), "BAD"); !slices.Equal(got, want) {
			t.Errorf("got %v, %v", got, err)
		}
	})
}

func TestErrorQueueThatNeverEmpties(t *testing.T) {
	onBothLinks(t, replies(map[string]string{"SYST:ERR?": "-350,\"Queue overflow\"\n"}), func(t *testing.T, c *scpi.Client) {
		_, err := c.Errors(t.Context())
		wantError(t, err, scpi.ErrReply)
	})
}

func TestOperationCompleteAnswersZero(t *testing.T) {
	onBothLinks(t, replies(map[string]string{"INIT;*OPC?": "0\n", "*OPC?": "0\n"}), func(t *testing.T, c *scpi.Client) {
		wantError(t, c.Complete(t.Context(), "INIT", brief), link.ErrTimeout)
	})
}

func TestOperationCompleteAnswersZeroThenOne(t *testing.T) {
	onBothLinks(t, replies(map[string]string{"INIT;*OPC?": "0\n", "*OPC?": "+1\n"}), func(t *testing.T, c *scpi.Client) {
		wantError(t, c.Complete(t.Context(), "INIT", time.Minute), nil)
	})
}

func TestSilenceWithinABlock(t *testing.T) {
	onBothLinks(t, replies(map[string]string{"DATA?": "#18ab"}), func(t *testing.T, c *scpi.Client) {
		c.Options.Timeout = brief
		_, err := c.Block(t.Context(), "DATA?", 8)
		wantError(t, err, link.ErrTimeout)
	})
}

// paced sends a piece every 50 ms, and then a line end.
func paced(piece string, count int) script {
	return func(w io.WriteCloser, line string) bool {
		for i := 0; line == "TRAC?" && i < count; i++ {
			_, _ = io.WriteString(w, piece)
			time.Sleep(50 * time.Millisecond)
		}
		return replies(map[string]string{"TRAC?": "\n"})(w, line)
	}
}

func TestLongTraceAt9600Baud(t *testing.T) {
	onBothLinks(t, paced(strings.Repeat("-100.25,", 6), 25), func(t *testing.T, c *scpi.Client) {
		c.Options.Timeout = 800 * time.Millisecond
		if got, err := c.Values(t.Context(), nil, "TRAC?", scpi.ASCII, 150); len(got) != 150 {
			t.Errorf("got %d values, %v", len(got), err)
		}
	})
}

func TestDrippingReplyEnds(t *testing.T) {
	onBothLinks(t, paced("1", 12), func(t *testing.T, c *scpi.Client) {
		c.Options.Timeout = brief
		_, err := c.Query(t.Context(), "TRAC?")
		wantError(t, err, link.ErrTimeout)
	})
}

func TestCancelledWait(t *testing.T) {
	onBothLinks(t, replies(nil), func(t *testing.T, c *scpi.Client) {
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(brief, cancel)
		wantError(t, c.Complete(ctx, "INIT", time.Hour), context.Canceled)
	})
}

func TestLineBreakInACommandIsRefused(t *testing.T) {
	c := connect(t, listen(t, replies(nil).serve), scpi.Options{})
	if err := c.Send(t.Context(), "A\n*IDN?"); err == nil {
		t.Error("it was sent")
	}
	wantInStep(t, c)
}

func TestUnpluggedMidReadAndPluggedInAgain(t *testing.T) {
	name := filepath.Join(t.TempDir(), "port")
	c := connect(t, plugIn(t, name, func(w io.WriteCloser, line string) bool {
		if line == "DATA?" {
			_, _ = io.WriteString(w, "#18ab")
			_ = w.Close()
		}
		return false
	}), scpi.Options{})
	_, err := c.Block(t.Context(), "DATA?", 8)
	wantError(t, err, link.ErrUnplugged)
	plugIn(t, name, replies(nil))
	wantInStep(t, c)
}

func TestInteractivePortIsNamed(t *testing.T) {
	c := scpi.NewClient(listen(t, replies(map[string]string{"*IDN?": "SCPI> *IDN?\r\n"}).serve), scpi.Options{Timeout: brief})
	if _, err := c.Identify(t.Context()); err == nil || !strings.Contains(err.Error(), "raw SCPI port") {
		t.Errorf("got %v", err)
	}
}

func TestProbe(t *testing.T) {
	onBothLinks(t, func(w io.WriteCloser, line string) bool {
		if line == "SLOW?" {
			time.Sleep(400 * time.Millisecond)
		}
		return replies(map[string]string{"SLOW?": "7\n", "QUICK?": "8\n", "UNKNOWN?": ""})(w, line)
	}, func(t *testing.T, c *scpi.Client) {
		for query, want := range map[string]string{"SLOW?": "7", "QUICK?": "8", "UNKNOWN?": ""} {
			if got, err := c.Probe(t.Context(), query); got != want || err != nil {
				t.Errorf("%s: got %q, %v", query, got, err)
			}
		}
	})
}

func TestSenselessReplyIsCounted(t *testing.T) {
	skipped := 0
	c := connect(t, listen(t, replies(map[string]string{"N?": "junk\n"}).serve), scpi.Options{Skipped: func(n int) { skipped += n }})
	_, err := c.Number(t.Context(), "N?")
	if wantError(t, err, scpi.ErrReply); skipped != len("junk\n") {
		t.Errorf("skipped %d bytes", skipped)
	}
}
