package analysersim

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"rfgate/drivers/scene"
	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
)

const (
	errorQueueLength                     = 30
	narrowestRBWHz, widestRBWHz          = 1, 3e6
	notANumber                           = 9.91e37
	autoAttenuationDB, mostAttenuationDB = 10, 50
	powerOnEvent                         = 128
)

// belowDBuV is how far each unit's figure lies below the one in dBµV, in hundredths, at 50 ohms.
var belowDBuV = map[string]int{"DBM": 10700, "DBMV": 6000, "DBUV": 0}

type instrument struct {
	model
	source    scene.Source
	sweepTime time.Duration
	hastyOPC  bool

	mu                     sync.Mutex
	words                  [settingCount]string
	startHz, stopHz, rbwHz float64
	attenuationDB          float64
	analyserMode           string
	events                 int
	remote                 bool
	sweepPoints            int
	errors                 []string
	// trace stays the old one until the sweep that fills next has ended.
	trace, next []int16
	sweeping    bool
	sweepEnds   time.Time
}

func (in *instrument) preset() {
	for _, c := range in.commands {
		if c.preset != "" {
			in.words[c.key] = c.preset
		}
	}
	in.analyserMode = in.words[mode]
	in.startHz, in.stopHz, in.rbwHz, in.attenuationDB = in.lowestHz, in.highestHz, widestRBWHz, autoAttenuationDB
	in.setPoints(in.points)
}

func (in *instrument) restart() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.preset()
	in.errors, in.events, in.remote = nil, powerOnEvent, false
}

func (in *instrument) setPoints(asked int) {
	in.sweepPoints, in.sweeping = in.source.Points(asked), false
	in.trace = slices.Repeat([]int16{levels.Missing}, in.sweepPoints)
	in.next = slices.Clone(in.trace)
}

func (in *instrument) centreHz() float64 { return (in.startHz + in.stopHz) / 2 }

func (in *instrument) centreOn(centreHz, spanHz float64) {
	half := min(spanHz/2, centreHz-in.lowestHz, in.highestHz-centreHz)
	in.startHz, in.stopHz = centreHz-half, centreHz+half
}

// rbw is the nearest filter in steps of 1, 3, 10. Left to itself, it follows the span.
func (in *instrument) rbw() float64 {
	hz := in.rbwHz
	if in.words[autoRBW] == "1" {
		hz = min(max((in.stopHz-in.startHz)/100, narrowestRBWHz), widestRBWHz)
	}
	halfDecades := int(math.Round(2 * math.Log10(hz)))
	return math.Pow10(halfDecades/2) * float64(1+2*(halfDecades%2))
}

func (in *instrument) complain(code int, text string) {
	if len(in.errors) == errorQueueLength {
		in.errors, code, text = in.errors[:errorQueueLength-1], -350, "Queue overflow"
	}
	in.errors = append(in.errors, fmt.Sprintf("%d,%q", code, text))
}

func (in *instrument) overrun() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.complain(-363, "Input buffer overrun")
}

func (in *instrument) nextError(string) string {
	if len(in.errors) == 0 {
		return `+0,"No error"`
	}
	oldest := in.errors[0]
	in.errors = in.errors[1:]
	return oldest
}

func (in *instrument) startSweep() {
	axis := frame.Segment{StartHz: in.startHz, StepHz: (in.stopHz - in.startHz) / float64(max(1, in.sweepPoints-1)), Points: in.sweepPoints}
	switch now := time.Now(); {
	case in.sweeping:
		in.complain(-213, "Init ignored")
	case !in.source.Sweep(in.next, axis, now):
		in.complain(-213, "Init ignored;the recording has ended")
	default:
		in.sweeping, in.sweepEnds = true, now.Add(in.sweepTime)
	}
}

func (in *instrument) finishSweep() {
	if !in.sweeping || time.Now().Before(in.sweepEnds) {
		return
	}
	in.sweeping = false
	if in.words[traceUpdate] == "0" {
		return
	}
	if strings.HasPrefix(in.words[traceType], "MAX") {
		for i, held := range in.trace {
			in.next[i] = max(in.next[i], held)
		}
	}
	in.trace, in.next = in.next, in.trace
}

// awaitSweep lets other connections work while it waits. It returns false if ctx ends first.
func (in *instrument) awaitSweep(ctx context.Context) bool {
	left := time.Until(in.sweepEnds)
	if !in.sweeping || left <= 0 {
		return true
	}
	in.mu.Unlock()
	defer in.mu.Lock()
	select {
	case <-ctx.Done():
		return false
	case <-time.After(left):
		return true
	}
}

func (in *instrument) traceData() string {
	if in.words[continuous] == "1" && !in.sweeping {
		// A free-running instrument always has a recent sweep to show.
		in.startSweep()
		in.sweepEnds = time.Time{}
		in.finishSweep()
	}
	var order binary.AppendByteOrder = binary.BigEndian
	if in.littleEndian || in.words[byteOrder] == "SWAP" {
		order = binary.LittleEndian
	}
	offset := belowDBuV[in.words[unit]]
	if in.alwaysDBm {
		offset = belowDBuV["DBM"]
	}
	data := make([]byte, 0, 4*len(in.trace))
	for i, level := range in.trace {
		db := float64(int(level)-offset) / 100
		if level == levels.Missing {
			db = notANumber
		}
		switch in.words[format] {
		case "REAL,32", "REAL":
			data = order.AppendUint32(data, math.Float32bits(float32(db)))
		case "REAL,64":
			data = order.AppendUint64(data, math.Float64bits(db))
		default:
			if i > 0 {
				data = append(data, ',')
			}
			if in.text == paddedBlock {
				data = append(data, ' ')
			}
			data = strconv.AppendFloat(data, db, 'e', 6, 64)
		}
	}
	text := strings.HasPrefix(in.words[format], "ASC")
	switch length := strconv.Itoa(len(data)); {
	case in.text == paddedBlock:
		return fmt.Sprintf("#9%09d%s", len(data), data)
	case in.text == plainBlock && slices.Max(in.trace) == levels.Missing:
		return "#0"
	case in.text == trailingComma && text:
		return string(data) + ","
	case in.text == trailingComma, in.text == plainText && text:
		return string(data)
	default:
		return fmt.Sprintf("#%d%s%s", len(length), length, data)
	}
}
