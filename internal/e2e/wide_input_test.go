package e2e

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"

	"rfgate/agent"
	"rfgate/drivers/source"
	"rfgate/drivers/source/database"
	"rfgate/drivers/source/database/databasetest"
	"rfgate/drivers/source/files"
	"rfgate/internal/frame"
	"rfgate/internal/testkit"
)

// inputs makes sweeps of any length, from the recordings in RFGATE_SWEEPS if that is set, and gathers the table.
type inputs struct {
	pool  []int16
	table strings.Builder
}

// TestBenchmarkInput prints what each way in costs, at a usual size and at ten times it. It judges no figure.
func TestBenchmarkInput(t *testing.T) {
	if os.Getenv("RFGATE_BENCH") == "" {
		t.Skip("set RFGATE_BENCH=1 to measure")
	}
	in := &inputs{}
	for _, path := range recordings(t)[1:] {
		data, err := os.ReadFile(path)
		testkit.Must(t, err)
		values := make([]int16, len(data)/2)
		_, _ = binary.Decode(data, binary.LittleEndian, values)
		in.pool = append(in.pool, values...)
	}
	if in.pool == nil {
		in.pool = testkit.NewSweeper(t, "s", "t", 1_000_003).Levels(0)
	}
	t.Run("driver", in.drivers)
	t.Run("follow", in.following)
	t.Run("import", in.recordings)
	t.Run("table", in.tables)
	t.Run("station", in.station)
	fmt.Print("| Feature | Usual size | At that size | At ten times it |\n|---|---|---|---|\n", &in.table)
}

func (in *inputs) sweep(n, points int) []int16 {
	return in.pool[int64(n)*int64(points)%int64(len(in.pool)-points):][:points]
}

// row measures a feature at a size and at ten times it, or once if it has no size.
func (in *inputs) row(t *testing.T, feature string, size int, unit string, measure func(t *testing.T, size int) string) {
	cells := []string{feature, fmt.Sprint(size, " ", unit), "", ""}
	for i, size := range []int{size, 10*size + 1}[:min(size, 2)] {
		t.Run(fmt.Sprint(feature, " ", size), func(t *testing.T) { cells[2+i] = measure(t, size) })
	}
	if cells[2]+cells[3] != "" {
		fmt.Fprintf(&in.table, "| %s |\n", strings.Join(cells, " | "))
	}
}

// inputCost is the time since a moment, and a running program's CPU and peak memory.
func inputCost(p *process, began time.Time) string {
	cpu, memory := usage(p)
	var kB int
	_, _ = fmt.Sscanf(memory, "[VmHWM: %d", &kB)
	return fmt.Sprintf("%.2f s, CPU %.2f s, %d MB", time.Since(began).Seconds(), cpu.Seconds(), kB/1000)
}

// inputRun gives the cost of a whole run. It polls, as the kernel's count of a child's memory includes its parent's.
func inputRun(t *testing.T, args ...string) (took time.Duration, cost string) {
	began, cmd, kB := time.Now(), command(args...), 0
	testkit.Must(t, cmd.Start())
	ended := make(chan error)
	go func() { err := cmd.Wait(); took = time.Since(began); ended <- err }()
	for {
		select {
		case err := <-ended:
			testkit.Must(t, err)
			return took, fmt.Sprintf("%.2f s, CPU %.2f s, %d MB", took.Seconds(), (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), kB/1000)
		case <-time.After(5 * time.Millisecond):
			_, memory := usage(&process{cmd: cmd})
			_, _ = fmt.Sscanf(memory, "[VmHWM: %d", &kB)
		}
	}
}

func (in *inputs) drivers(t *testing.T) {
	const tcp = " --listen=127.0.0.1:0"
	for _, d := range []struct {
		name, sim, options, functions string
		points                        int
	}{
		{"RMTP", "rmtp" + tcp, "", "FSCAN WB_FQ WB_DF IF_FQ IF_DF", 1283}, {"RMTP", "rmtp" + tcp, "", "MSCAN", 97}, {"RMTP", "rmtp" + tcp, "", "FIXFQ FIXDF", 1},
		{"SCPI binary", "scpi --model=keysight-x" + tcp, "", "FSCAN", 1283}, {"SCPI ASCII", "scpi --model=generic" + tcp, "", "FSCAN", 1283},
		{"R&S TCP", "eb200" + tcp, "", "FSCAN", 1283}, {"R&S UDP", "eb200" + tcp, "?stream=udp", "FSCAN", 1283}, {"R&S TCP", "eb200" + tcp, "", "MSCAN", 97},
		{"tinySA", "tinysa --ultra", "", "FSCAN", 449},
	} {
		for function := range strings.FieldsSeq(d.functions) {
			in.row(t, d.name+" "+function, d.points, "points", func(t *testing.T, points int) string {
				sweeps, listed := make([][]int16, 64), make([]string, points)
				for n := range sweeps {
					sweeps[n] = in.sweep(n*97, points)
				}
				if function == "MSCAN" { // a simulator plays a whole sweep for each listed frequency
					sweeps = slices.Collect(slices.Chunk(in.sweep(0, 50_021), 1))
				}
				for i := range listed {
					listed[i] = strconv.Itoa(88e6 + i*25_000 + i*i%7*1000)
				}
				band := fmt.Sprintf("start = 88000000\nstop = %d\n", 88e6+(points-1)*10_000)
				keys, has := map[string]string{
					"FSCAN": band + "step = 10000", "WB_FQ": band, "WB_DF": band, "MSCAN": "frequencies = [" + strings.Join(listed, ",") + "]",
				}[function]
				if !has {
					keys = "frequency = '97.1 MHz'"
				}
				sim := start(t, append(strings.Fields("rfgate sim "+d.sim+" --rate=0 --loop --play"), record(t, sweeps))...)
				s := newStation(t, "s", fmt.Sprintf("[[receiver]]\nname = 'rx'\naddress = %q\n[[task]]\nname = 't'\nfunction = %q\n%s\n", sim.line()+d.options, function, keys))
				s.start()
				sample := func(above uint64) (measured uint64, cpu time.Duration) {
					s.until("it measures", func(status agent.Status) bool {
						task := status.Receivers[0].Tasks[0]
						if task.State == "refused" {
							t.Fatal(task.Error)
						}
						measured = task.Measurements
						return measured > above
					})
					cpu, _ = usage(s.process)
					return measured, cpu
				}
				before, spent := sample(0)
				time.Sleep(700 * time.Millisecond)
				after, cpu := sample(before)
				cost := inputCost(s.process, time.Now())
				return fmt.Sprintf("%.1f µs CPU each of %d%s", float64((cpu-spent).Microseconds())/float64(after-before), after-before, cost[strings.LastIndex(cost, ","):])
			})
		}
	}
}

// inputFormat writes a recording's sweeps from one number to another.
type inputFormat func(w io.Writer, from, to int)

func inputTime(sweep int) time.Time { return recordingStart.Add(time.Duration(sweep) * time.Second) }

// text spells a few sweeps once, as lines that lack only their time.
func (in *inputs) text(head, layout string, hops, bins int, hop func(n int) string, tail string, doubled bool) inputFormat {
	lines := make([][]byte, 61*hops)
	for n := range lines {
		lines[n] = []byte(hop(n % hops))
		values := in.sweep(n*97, bins)
		if doubled {
			values = append(values[:bins:bins], values[bins-1])
		}
		for _, v := range values {
			lines[n] = fmt.Appendf(lines[n], ", %.2f%s", float64(v)/100, tail)
		}
		lines[n] = append(lines[n], '\n')
	}
	return func(w io.Writer, from, to int) {
		_, _ = io.WriteString(w, head)
		for n := from; n < to; n++ {
			at := []byte(inputTime(n).Format(layout))
			for _, line := range lines[n%61*hops:][:hops] {
				_, _ = w.Write(at)
				_, _ = w.Write(line)
			}
		}
	}
}

func (in *inputs) power(hops, bins, spanHz, samples int, tail string, doubled bool) inputFormat {
	return in.text("", "2006-01-02, 15:04:05", hops, bins, func(n int) string {
		return fmt.Sprintf(", %d, %d, %.2f, %d", 24e6+n*spanHz, 24e6+(n+1)*spanHz, float64(spanHz)/float64(bins), samples)
	}, tail, doubled)
}

const inputScan = "startfreq=88MHz,stopfreq=100.82MHz,step=10kHz"

func (in *inputs) rmtp(w io.Writer, from, to int) {
	const points = 1283
	for n := from; n < to; n++ {
		at := inputTime(n)
		for _, part := range []any{
			[]uint16{0xeeee, 0xeeee, 20 + 2*points, uint16(at.Year())},
			[]byte{byte(at.Month()), byte(at.Day()), byte(at.Hour()), byte(at.Minute()), byte(at.Second()), 0, 0, 0}, []uint32{points, 0}, in.sweep(n, points),
		} {
			_ = binary.Write(w, binary.LittleEndian, part)
		}
	}
}

// inputFolder writes files of so many sweeps each. RMTP's get their header.
func inputFolder(t *testing.T, dir, extension string, format inputFormat, count, sweeps int) string {
	testkit.Must(t, os.MkdirAll(dir, 0o700))
	if extension == "dat" {
		writeIn(t, dir, "x-0.dat", fmt.Appendf(nil, "RMTP\x01\x01%-18sFSCAN%-8s%s%s%[4]s%s", "11000000fm", "s", make([]byte, 12), "20260501080000", inputScan))
	}
	for n := range count {
		file, err := os.Create(filepath.Join(dir, fmt.Sprintf("x-%d.%s", n+1, extension)))
		testkit.Must(t, err)
		w := bufio.NewWriterSize(file, 64<<10)
		format(w, n*sweeps, (n+1)*sweeps)
		testkit.Must(t, errors.Join(w.Flush(), file.Close()))
	}
	return dir
}

func (in *inputs) following(t *testing.T) {
	rtl := in.power(5, 256, 2_560_000, 20, "", true)
	follow := func(t *testing.T, extension string, format inputFormat, count, sweeps int) string {
		s := newStation(t, "s", followTask("UTC"))
		dir := inputFolder(t, filepath.Join(s.dir, "sdr"), extension, format, count, sweeps)
		catchUp := func(sweeps int) string {
			began := time.Now()
			s.start()
			s.until("all is read", func(status agent.Status) bool { return status.Receivers[0].Tasks[0].Measurements >= uint64(sweeps) })
			return inputCost(s.process, began)
		}
		first := catchUp(count*sweeps - 1)
		busy, _ := usage(s.process)
		time.Sleep(time.Second)
		idle, _ := usage(s.process)
		s.stop()
		file, err := os.OpenFile(filepath.Join(dir, fmt.Sprintf("x-%d.%s", count, extension)), os.O_APPEND|os.O_WRONLY, 0)
		testkit.Must(t, err)
		format(file, count*sweeps, count*sweeps+3)
		testkit.Must(t, file.Close())
		return fmt.Sprintf("%s; then %d ms CPU a second; restart %s", first, (idle - busy).Milliseconds(), catchUp(2))
	}
	in.row(t, "Followed file", 1500, "sweeps", func(t *testing.T, n int) string { return follow(t, "csv", rtl, 1, n) })
	in.row(t, "Followed folder", 500, "files", func(t *testing.T, n int) string { return follow(t, "csv", rtl, n, 3) })
	in.row(t, "Followed RMTP parts", 200, "parts", func(t *testing.T, n int) string { return follow(t, "dat", in.rmtp, n, 10) })
}

// inputSink counts what a source gives, and keeps none of it.
type inputSink struct {
	dropping
	frames int
}

func (s *inputSink) Put(*source.Record) error        { s.frames++; return nil }
func (s *inputSink) PutFrames(f []frame.Frame) error { s.frames += len(f); return nil }

// inputImport times an import, statistics and all, beside the mere reading of its source.
func inputImport(t *testing.T, path string, sweeps int) string {
	began, options, sink := time.Now(), source.Options{Zone: time.UTC}, &inputSink{}
	var from source.Source
	from, err := files.Open([]string{path}, options)
	if filepath.Ext(path) == ".toml" {
		from, err = database.Open(path, options)
	}
	testkit.Must(t, err)
	testkit.Must(t, from.Read(t.Context(), "", sink))
	reading, c := time.Since(began), newCenter(t, "embedded")
	if sink.frames < sweeps {
		t.Fatalf("%d of %d sweeps were read", sink.frames, sweeps)
	}
	took, cost := inputRun(t, c.importing("s", path)...)
	cpu, _ := usage(c.process)
	return fmt.Sprintf("%s; center's CPU %.2f s; %.1f× reading's %.2f s", cost, cpu.Seconds(), took.Seconds()/reading.Seconds(), reading.Seconds())
}

func (in *inputs) recordings(t *testing.T) {
	const cef = "FileType\tCommon exchange format\nDate\t2026-05-01\nFreqStart\t88000\nFreqStop\t100820\nDataPoints\t1283\nLevelUnits\tdBuV\n\n"
	rtl := in.power(5, 256, 2_560_000, 20, "", true)
	for _, f := range []struct {
		name, extension string
		format          inputFormat
		sweeps          int
	}{
		{"rtl_power", "csv", rtl, 2000}, {"rtl_power, 1,741 hops of a bin", "csv", in.power(1741, 1, 1e6, 20, "", true), 100},
		{"hackrf_sweep, 1,200 hops", "csv", in.power(1200, 11, 5e6, 44, "", false), 100}, {"soapy_power", "csv", in.power(3, 427, 2_135_000, 9, "1234", false), 2000},
		{"CEF", "cef", in.text(cef, time.TimeOnly, 1, 1283, func(int) string { return "" }, "", false), 2000},
		{"RMTP recording", "dat", in.rmtp, 4000},
		{"rtl_power, gzip", "gz", func(w io.Writer, from, to int) {
			zipper, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
			rtl(zipper, from, to)
			_ = zipper.Close()
		}, 1000},
	} {
		in.row(t, "Import "+f.name, f.sweeps, "sweeps", func(t *testing.T, n int) string {
			return inputImport(t, inputFolder(t, t.TempDir(), f.extension, f.format, 1, n), n)
		})
	}
	in.row(t, "Import a folder", 500, "files", func(t *testing.T, n int) string {
		return inputImport(t, inputFolder(t, t.TempDir(), "csv", rtl, n, 3), 3*n)
	})
	in.row(t, "Import RMTP parts", 200, "parts", func(t *testing.T, n int) string {
		return inputImport(t, inputFolder(t, t.TempDir(), "dat", in.rmtp, n, 10), 10*n)
	})
}

func (in *inputs) tables(t *testing.T) {
	frames := tableShape{columns: "v BLOB", mapping: "rmtp_column = 'v'\nfunction = 'FSCAN'\nparameters = '" + inputScan + "'", rowsPerSweep: 1}
	frames.cells = func(sweep, _ int) []any {
		var blob bytes.Buffer
		in.rmtp(&blob, sweep, sweep+1)
		return []any{blob.Bytes()}
	}
	for _, s := range []struct {
		name string
		tableShape
		rows int
	}{{"40-point sweeps", tableShapes["sweeps"], 30_000}, {"points", tableShapes["points"], 30_000}, {"RMTP frames", frames, 2000}} {
		in.row(t, "Import a table of "+s.name, s.rows, "rows", func(t *testing.T, count int) (cost string) {
			databasetest.Each(t, func(t *testing.T, d *databasetest.Database) {
				d.Exec(t, "CREATE TABLE h (id BIGINT PRIMARY KEY, at DATETIME, "+s.columns+")")
				rows := make([][]any, count)
				for n := range rows {
					rows[n] = append([]any{n, inputTime(n / s.rowsPerSweep).Format(time.DateTime)}, s.cells(n/s.rowsPerSweep, n%s.rowsPerSweep)...)
				}
				d.Insert(t, "h", rows...)
				d.Exec(t, "CREATE INDEX h_at ON h (at)")
				mapping := "table = 'h'\nkey_column = 'id'\n" + s.mapping
				if s.bad[0] != nil {
					mapping += "\ntime_column = 'at'\nunit = 'dBuV'"
				}
				cost += d.Kind + ": " + inputImport(t, d.Mapping(t, mapping), count/s.rowsPerSweep) + " "
			})
			return strings.TrimSpace(cost)
		})
	}
}

func (in *inputs) station(t *testing.T) {
	for _, tasks := range []int{10, 100} {
		in.row(t, "rfgate check; start-up", tasks, "tasks", func(t *testing.T, n int) string {
			text := fmTask(start(t, "rfgate", "sim", "rmtp", "--listen=127.0.0.1:0", "--rate=100").line())
			for i := 1; i < n; i++ {
				text += fmt.Sprintf("[[task]]\nname = 't%d'\nfunction = 'FSCAN'\nstart = '%d MHz'\nstop = '%d MHz'\nstep = '25 kHz'\ninterval = '1h'\n", i, 100+i, 107+i)
			}
			s := newStation(t, "s", text)
			_, checked := inputRun(t, "rfgate", "check", "--config", s.config)
			began := time.Now()
			s.start()
			s.until("it measures", func(status agent.Status) bool { return status.Accepted > 0 })
			return checked + "; " + inputCost(s.process, began)
		})
	}
	queued := func(feature string, measure func(t *testing.T, s *station, n int) string) {
		in.row(t, feature, 10_000, "sweeps", func(t *testing.T, n int) string {
			s := newStation(t, "s", "")
			s.fillQueue(n, 1283)
			return measure(t, s, n)
		})
	}
	queued("rfgate queue verify", func(t *testing.T, s *station, _ int) string {
		_, cost := inputRun(t, "rfgate", "queue", "verify", "--config", s.config)
		return cost
	})
	queued("rfgate queue export; its import", func(t *testing.T, s *station, n int) string {
		path := filepath.Join(t.TempDir(), "s.rfx")
		_, cost := inputRun(t, "rfgate", "queue", "export", path, "--config", s.config)
		return cost + "; " + inputImport(t, path, n)
	})
	queued("Draining a cold backlog", func(t *testing.T, s *station, n int) string {
		s.join(newCenter(t, "embedded"))
		began := time.Now()
		s.start()
		s.until("all is delivered", func(status agent.Status) bool { return status.Delivered >= uint64(n) })
		return inputCost(s.process, began)
	})
}
