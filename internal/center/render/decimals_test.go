package render_test

import (
	"math"
	"strconv"
	"strings"
	"testing"

	"rfgate/internal/center/render"
	"rfgate/internal/frame"
	"rfgate/internal/testkit"
)

func TestEveryLevelIsWrittenExactly(t *testing.T) {
	var values []int16
	var want []string
	for v := -math.MaxInt16; v <= math.MaxInt16; v++ {
		values, want = append(values, int16(v)), append(want, strconv.FormatFloat(float64(v)/100, 'f', -1, 64))
	}
	meta := testkit.NewSweeper(t, "s", "t", len(values)).Meta
	data, err := (&frame.Content{Levels: values}).Append(nil, &meta.Settings)
	testkit.Must(t, err)
	if line := new(render.JSON).Append(nil, frame.Frame{Meta: meta, Data: data}); !strings.Contains(string(line), `"levels":[`+strings.Join(want, ",")+"]") {
		t.Errorf("got %.500s", line)
	}
}
