package agent

import (
	"log/slog"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"rfgate/internal/api"
)

// unsentLog holds the latest lines of the log until the center has them.
type unsentLog struct {
	mu    sync.Mutex
	run   uint32
	count uint64
	lines []api.LogLine
}

// keepLog returns a logger that writes to the given one, and to an unsentLog.
func keepLog(log *slog.Logger) (*slog.Logger, *unsentLog) {
	kept := &unsentLog{run: rand.Uint32()}
	withoutTime := func(groups []string, a slog.Attr) slog.Attr {
		if a.Key == slog.TimeKey && len(groups) == 0 {
			return slog.Attr{}
		}
		return a
	}
	return slog.New(slog.NewMultiHandler(log.Handler(), slog.NewTextHandler(kept, &slog.HandlerOptions{ReplaceAttr: withoutTime}))), kept
}

// Write takes one record.
func (l *unsentLog) Write(record []byte) (int, error) {
	line := strings.TrimSpace(string(record[:min(len(record), api.MaxLogLineBytes)]))
	level, text, _ := strings.Cut(strings.TrimPrefix(line, "level="), " msg=")
	if quoted, err := strconv.QuotedPrefix(text); err == nil {
		text = quoted[1:len(quoted)-1] + text[len(quoted):]
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.count++
	l.lines = append(l.lines[max(0, len(l.lines)+1-api.MaxLogLines):], api.LogLine{Run: l.run, Number: l.count, Time: time.Now(), Level: level, Text: text})
	return len(record), nil
}

// oldest returns some lines, with their times by the station's clock, which may have been corrected since.
func (l *unsentLog) oldest(most int, now time.Time) []api.LogLine {
	l.mu.Lock()
	defer l.mu.Unlock()
	lines := slices.Clone(l.lines[:min(len(l.lines), most)])
	for i := range lines {
		lines[i].Time = now.Add(-time.Since(lines[i].Time)).UTC().Truncate(time.Millisecond)
	}
	return lines
}

func (l *unsentLog) forget(sent []api.LogLine) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lines = slices.DeleteFunc(l.lines, func(line api.LogLine) bool { return len(sent) > 0 && line.Number <= sent[len(sent)-1].Number })
}
