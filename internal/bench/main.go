// Command bench runs rfgate and its peer, the OpenTelemetry Collector, in turn on the
// same sweeps, and prints medians and ratios. It needs Linux. "make bench" runs it.
package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/alecthomas/kong"

	"rfgate/internal/cli"
)

type options struct {
	Programs string        `required:"" type:"existingdir" help:"The folder of rfgate, rfcenter and peer."`
	Sweeps   string        `type:"existingdir" help:"A folder of recordings, named like eb500_1500x1601.i16, in place of simulated sweeps."`
	HBase    string        `name:"hbase" env:"RFGATE_TEST_HBASE" placeholder:"URL" help:"Also compare the writers on this HBase."`
	Only     []string      `enum:"relay,shapes,memory,levels,center,hbase,sizes" help:"Only these parts."`
	Runs     int           `default:"3" help:"Each figure is the median of so many runs."`
	Length   time.Duration `default:"3s" help:"How long a run is fed."`
}

// bench is one comparison.
type bench struct {
	options
	// recordings begin with the one that is relayed.
	recordings []recording
	table      *tabwriter.Writer
}

func main() { cli.Main("bench", "Compares rfgate with its peer.", &options{}, kong.Vars{}) }

func (o options) Run(ctx context.Context) (err error) {
	b := &bench{options: o, table: tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)}
	if b.recordings, err = loadRecordings(o.Sweeps); err != nil {
		return err
	}
	defer b.table.Flush()
	fmt.Fprintf(b.table, "MEASURE (%s)\tRFGATE\tPEER\tRATIO\tTARGET\t\n", b.recordings[0].name)
	for _, part := range []struct {
		name string
		run  func(context.Context) error
	}{{"relay", b.relay}, {"shapes", b.shapes}, {"memory", b.memory}, {"levels", b.levels}, {"center", b.center}, {"hbase", b.hbase}, {"sizes", b.sizes}} {
		if len(o.Only) > 0 && !slices.Contains(o.Only, part.name) {
			continue
		}
		if err := part.run(ctx); err != nil {
			return fmt.Errorf("%s: %w", part.name, err)
		}
	}
	return nil
}

// target is a bound on the ratio of our figure to the other.
type target struct {
	ratio   float64
	atLeast bool
}

func atLeast(ratio float64) target { return target{ratio, true} }

func atMost(ratio float64) target { return target{ratio, false} }

// row adds a line to the table. The note says what the other figure is of.
func (b *bench) row(measure string, ours, other float64, note string, t target) {
	ratio, sign, verdict := ours/other, "<=", "missed"
	if t.atLeast {
		sign = ">="
	}
	if t.atLeast && ratio >= t.ratio || !t.atLeast && ratio <= t.ratio {
		verdict = "met"
	}
	fmt.Fprintf(b.table, "%s\t%s\t%s (%s)\t%.2f\t%s %g\t%s\n", measure, figure(ours), figure(other), note, ratio, sign, t.ratio, verdict)
}

func figure(v float64) string {
	if v >= 1000 {
		return fmt.Sprintf("%.0f", v)
	}
	return fmt.Sprintf("%.3g", v)
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
