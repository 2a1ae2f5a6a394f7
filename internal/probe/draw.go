package probe

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"rfgate/drivers"
	"rfgate/internal/cli"
	"rfgate/internal/frame/levels"
	"rfgate/internal/units"
)

// The plot fits a terminal of 80 by 24.
const plotColumns, plotRows = 70, 12

// Draw plots the sweep. A column shows the highest of its bins, so that a narrow carrier stays visible.
func (r Result) Draw() string {
	peaks := make([]int16, plotColumns)
	for column := range peaks {
		from := column * len(r.Levels) / plotColumns
		peaks[column] = slices.Max(r.Levels[from:max((column+1)*len(r.Levels)/plotColumns, from+1)])
	}
	measured := slices.DeleteFunc(slices.Clone(peaks), func(v int16) bool { return v == levels.Missing })
	if len(measured) == 0 {
		return "Every level of the sweep is missing.\n"
	}
	peak := slices.Max(measured)
	bottom := 5 * math.Floor(float64(slices.Min(measured)-1)/500)
	perRow := math.Max(1, math.Ceil((float64(peak)/100-bottom)/plotRows))

	var plot strings.Builder
	fmt.Fprintf(&plot, "%7s\n", r.Setup.Unit)
	bars := []rune(" ▁▂▃▄▅▆▇█")
	for row := plotRows - 1; row >= 0; row-- {
		floor, line := bottom+float64(row)*perRow, make([]rune, plotColumns)
		for column, v := range peaks {
			eighths := math.Ceil((float64(v)/100 - floor) / perRow * 8)
			line[column] = bars[int(max(0, min(eighths, 8)))]
		}
		fmt.Fprintf(&plot, "%7.0f │%s\n", floor+perRow, strings.TrimRight(string(line), " "))
	}
	frequency := func(bin int) string { return units.FormatHz(math.Round(r.Setup.FrequencyOf(bin))) }
	first, last := frequency(0), frequency(len(r.Levels)-1)
	fmt.Fprintf(&plot, "%7.0f └%s\n%9s%s%*s\n", bottom, strings.Repeat("─", plotColumns), "", first, plotColumns-len(first), last)
	fmt.Fprintf(&plot, "%d points; the highest is %v %s at %s.\n", len(r.Levels), float64(peak)/100, r.Setup.Unit, frequency(slices.Index(r.Levels, peak)))
	return plot.String()
}

// Config returns the lines of station.toml that repeat the sweep. It leaves the password to be typed.
func (r Result) Config(endpoint drivers.Endpoint) string {
	var text strings.Builder
	line := func(key, value string) {
		if value != "" {
			fmt.Fprintf(&text, "%-8s = %s\n", key, strconv.Quote(cli.Printable(value)))
		}
	}
	text.WriteString("[[receiver]]\n")
	line("name", "rx1")
	line("address", endpoint.Address)
	line("model", endpoint.Model)
	if endpoint.Zone != nil && drivers.ReadsFiles(endpoint.Address) {
		line("zone", endpoint.Zone.String())
	}
	if line("user", endpoint.User); endpoint.Password != "" {
		text.WriteString("password = \"\"   # type it here\n")
	}
	text.WriteString("\n[[task]]\n")
	line("name", "scan")
	line("receiver", "rx1")
	if drivers.ReadsFiles(endpoint.Address) {
		return text.String()
	}
	line("function", string(r.Task.Function))
	line("start", units.FormatHz(r.Task.StartHz))
	line("stop", units.FormatHz(r.Task.StopHz))
	if r.Task.StepHz != 0 {
		line("step", units.FormatHz(r.Task.StepHz))
	}
	return text.String()
}
