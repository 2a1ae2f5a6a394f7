package probe

import (
	"fmt"
	"io"
	"sync"
	"time"
)

const (
	// maxTraceBytes keeps a forgotten trace from filling a station's disk.
	maxTraceBytes = 64 << 20
	bytesPerLine  = 256
)

// Trace writes conversations with instruments as text, for a bug report. The drivers mask passwords.
type Trace struct {
	mu      sync.Mutex
	out     io.Writer
	started time.Time
	written int
}

// NewTrace starts a trace.
func NewTrace(out io.Writer, version string) *Trace {
	t := &Trace{out: out, started: time.Now()}
	fmt.Fprintf(out, "# rfgate %s, %s. Each line: seconds, receiver, > sent or < received, the bytes quoted as in Go.\n", version, t.started.UTC().Format(time.RFC3339))
	return t
}

// For returns one receiver's drivers.Endpoint.Trace.
func (t *Trace) For(receiver string) func(sent bool, data []byte) {
	return func(sent bool, data []byte) {
		direction := '<'
		if sent {
			direction = '>'
		}
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.written >= maxTraceBytes {
			return
		}
		var lines []byte
		for ; len(data) > 0; data = data[min(len(data), bytesPerLine):] {
			lines = fmt.Appendf(lines, "%.3f %s %c %+q\n", time.Since(t.started).Seconds(), receiver, direction, data[:min(len(data), bytesPerLine)])
		}
		if t.written += len(lines); t.written >= maxTraceBytes {
			lines = append(lines, "# The trace ends here, at its limit.\n"...)
		}
		_, _ = t.out.Write(lines) // a trace never stops a measurement
	}
}
