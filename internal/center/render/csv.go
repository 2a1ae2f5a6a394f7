package render

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"

	"rfgate/internal/center/sheet"
	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
)

// maxRowBins leaves a spreadsheet room for the leading columns, and a few of the user's.
const maxRowBins = sheet.MaxColumns - 64

var (
	frameColumns = []any{"utc_offset_h", "station", "task", "function", "data_type", "id"}
	valueColumns = []any{"clock", "channel", "quantity", "unit", "frequency_hz", "step_hz", "points", "value", "text"}
)

// csvWriter has a row for each quantity of a frame.
type csvWriter struct {
	Export
	sheet *sheet.Writer
	// shared is set if every sweep has its axis, and fits a row. Frequencies then head the columns.
	shared *frame.Meta
	// bins is the number of columns for a sweep's values.
	bins    int
	content frame.Content
	axis    axisCache
	cells   []any
	rows    []csvRow
	numbers []byte
}

func writeCSV(w io.Writer, e Export) error {
	c := &csvWriter{Export: e, sheet: sheet.New(w)}
	headings, write := summaryNames, c.writeSummary
	if !e.Summaries {
		if err := c.chooseColumns(); err != nil {
			return err
		}
		headings, write = slices.Concat(valueColumns, c.binHeadings()), c.writeFrame
	}
	headings = slices.Concat([]any{"time (" + e.Zone.String() + ")"}, frameColumns, headings)
	for f, err := range c.Frames {
		if err == nil && headings != nil {
			err, headings = c.sheet.Row(headings...), nil
		}
		if err == nil {
			err = write(f)
		}
		if err != nil {
			return err
		}
	}
	return c.sheet.Flush()
}

// hasBins leaves out rows of statistics, which name an axis and have no levels.
func hasBins(f frame.Frame) bool {
	return f.Meta.Settings.Points > 0 && (f.Type.FromReceiver() || f.Type == frame.TypeMaxHold)
}

func (c *csvWriter) chooseColumns() error {
	var last frame.Frame
	var previous *frame.Meta
	alike := true
	for f, err := range c.Frames {
		if last = f; err != nil {
			return err
		} else if !hasBins(f) || f.Meta == previous {
			continue
		}
		alike = alike && (previous == nil || sameBins(previous, f.Meta))
		previous = f.Meta
		for _, segment := range f.Meta.Settings.Axis() {
			c.bins = max(c.bins, min(segment.Points, maxRowBins))
		}
	}
	if previous != nil && alike && previous.Settings.Points <= maxRowBins {
		c.shared, c.bins = previous, previous.Settings.Points
	}
	c.Export = c.until(last)
	return nil
}

func (c *csvWriter) binHeadings() (headings []any) {
	if c.shared == nil {
		for n := range c.bins {
			headings = append(headings, fmt.Sprint("bin_", n))
		}
		return headings
	}
	for _, segment := range c.shared.Settings.Axis() {
		for n := range segment.Points {
			headings = append(headings, binHz(segment, n))
		}
	}
	return headings
}

func (c *csvWriter) begin(f frame.Frame) []any {
	at, s := c.timeOf(f), &f.Meta.Summary
	_, offset := at.Zone()
	return append(c.cells[:0], at, float64(offset)/3600, s.Station, s.Task, s.Function, int(f.Type), f.ID)
}

func (c *csvWriter) writeSummary(f frame.Frame) error {
	return c.sheet.Row(append(c.begin(f), summaryValues(&f.Meta.Summary)...)...)
}

// csvRow is a single value, a text, or a run of bins.
type csvRow struct {
	quantity, unit, text string
	hz, stepHz, value    any
	bins                 []int16
	bias                 int
}

func (c *csvWriter) writeFrame(f frame.Frame) error {
	if hasBins(f) && c.shared != nil && !sameBins(c.shared, f.Meta) {
		return errChanged
	}
	c.rows = c.appendRows(c.rows[:0], f)
	for _, row := range c.rows {
		if len(row.bins) > c.bins {
			return errChanged
		}
		var points any
		if row.bins != nil {
			points = len(row.bins)
		}
		c.cells = append(c.begin(f), c.content.Clock.Source, f.Meta.Settings.Channel, row.quantity, row.unit, row.hz, row.stepHz, points, row.value, row.text)
		c.numbers = appendDecimals(c.numbers[:0], row.bins, row.bias, "")
		for range c.bins - len(row.bins) {
			c.numbers = append(c.numbers, ',')
		}
		if err := c.sheet.RowWithNumbers(c.cells, c.numbers); err != nil {
			return err
		}
	}
	return nil
}

func fromHundredths(value int16, bias int) float64 {
	if value == levels.Missing {
		return math.NaN()
	}
	return float64(int(value)+bias) / hundredthsPerDB
}

func (c *csvWriter) appendRows(rows []csvRow, f frame.Frame) []csvRow {
	content, s := &c.content, &f.Meta.Settings
	if err := content.Decode(f); err != nil {
		return []csvRow{{quantity: "error", text: err.Error()}}
	}
	level := "level"
	if s.MaxHoldSeconds > 0 {
		level = "max-hold"
	}
	rows = c.appendRuns(rows, s, csvRow{quantity: level, unit: string(s.Unit), bins: content.Levels})
	rows = c.appendRuns(rows, s, csvRow{quantity: "bearing", unit: "deg", bins: content.Bearings, bias: frame.BearingHundredths(0)})
	rows = c.appendRuns(rows, s, csvRow{quantity: "quality", bins: content.Qualities})
	hz := cmp.Or(s.FrequencyHz, math.NaN())
	for i, value := range content.Readings {
		rows = append(rows, csvRow{quantity: s.Readings[i].Name, unit: s.Readings[i].Unit, hz: hz, value: value})
	}
	if p := content.Position; p != nil {
		rows = append(rows, csvRow{quantity: "latitude", unit: "deg", value: p.Latitude}, csvRow{quantity: "longitude", unit: "deg", value: p.Longitude})
	}
	if len(rows) == 0 {
		rows = append(rows, csvRow{quantity: "text", hz: hz, text: describe(f, content, c.Zone)})
	} else if content.Text != "" {
		rows = append(rows, csvRow{quantity: "text", hz: hz, text: content.Text})
	}
	return rows
}

// appendRuns appends a sweep as one row under shared headings, or else as rows that each give their own frequencies.
func (c *csvWriter) appendRuns(rows []csvRow, s *frame.Settings, row csvRow) []csvRow {
	rest, axis := row.bins, c.axis.of(s)
	if len(rest) == 0 {
		return rows
	} else if c.shared != nil && len(axis) > 1 {
		return append(rows, row)
	}
	for _, segment := range axis {
		for n := 0; n < segment.Points; n += maxRowBins {
			row.hz, row.stepHz, row.bins = binHz(segment, n), segment.StepHz, rest[n:min(n+maxRowBins, segment.Points)]
			rows = append(rows, row)
		}
		rest = rest[segment.Points:]
	}
	return rows
}
