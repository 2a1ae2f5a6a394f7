package rmtp_test

import (
	"encoding/hex"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"rfgate/drivers"
	"rfgate/drivers/rmtp/rmtpsim"
	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
)

const lost = levels.Missing

func TestLiteralBytes(t *testing.T) {
	packets, _ := hex.DecodeString("eeeeeeee2b00e807030f0a141e90010601010000c63e050000000050893f0500000000a86100000000000003000000" +
		"eeeeeeee1a00e807030f0a141e9001000300000000000000d2046aff7017")
	got := mustCollect(t, streaming(t, string(packets)), scanOf(100), 1)[0]
	want := drivers.Measurement{
		Setup: &drivers.Setup{Settings: frame.Settings{Unit: frame.DBMicrovolt, Points: 3, StartHz: 88e6, StopHz: 88.05e6, StepHz: 25e3}},
		Content: frame.Content{
			Stamp:  frame.Stamp{DeviceTime: time.Date(2024, 3, 15, 10, 20, 30, 400e6, time.UTC), DeviceTimeIsLocal: true},
			Levels: []int16{1234, -150, 6000},
		},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v with %+v, want %+v with %+v", got, got.Setup, want, want.Setup)
	}
}

func TestWholeSweeps(t *testing.T) {
	for _, c := range []struct{ points, packet int }{{1, 0}, {1601, 0}, {1601, 7}, {100_000, 0}, {100_000, rmtpsim.MaxPacketPoints}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			for sweep, m := range mustCollect(t, simulate(t, &rmtpsim.Server{PacketPoints: c.packet}), scanOf(c.points), 20) {
				for bin := range c.points {
					if m.Levels[bin] != level(sweep, bin) {
						t.Fatalf("sweep %d has %d in bin %d", sweep, m.Levels[bin], bin)
					}
				}
			}
		})
	}
}

// Three sweeps of four packets lose every possible set of packets, between whole sweeps.
func TestNoLossMixesSweeps(t *testing.T) {
	const packets, sweeps = 4, 6
	for name, c := range map[string]struct {
		perPacket time.Duration
		garbage   bool
	}{"one time a sweep": {0, false}, "a time for each packet": {20 * time.Millisecond, true}} {
		t.Run(name, func(t *testing.T) {
			var stream []string
			var want [][]int16
			number := 0
			for losses := range 1 << (3 * packets) {
				for sweep := range sweeps {
					bins := slices.Repeat([]int16{lost}, packets)
					for bin := range packets {
						at := noon.Add(time.Duration(number)*100*time.Millisecond + time.Duration(bin)*c.perPacket)
						packet := data(at, bin, level(number, bin))
						if place := (sweep-2)*packets + bin; place < 0 || losses>>place&1 == 0 {
							bins[bin], stream = level(number, bin), append(stream, packet)
						} else if c.garbage {
							stream = append(stream, "\x00"+packet[1:])
						}
					}
					if number++; slices.Max(bins) != lost {
						want = append(want, bins)
					}
				}
			}
			got, _ := collect(t, streaming(t, description(1, 88e6, packets), strings.Join(stream, "")), scanOf(packets), -1)
			for i := range want {
				if i == len(got) || !slices.Equal(got[i].Levels, want[i]) {
					t.Fatalf("sweep %d of %d is not %v", i, len(got), want[i])
				}
			}
		})
	}
}

func TestDamagedStreams(t *testing.T) {
	later := func(ms int) time.Time { return noon.Add(time.Duration(ms) * time.Millisecond) }
	one, two := data(noon, 0, 1, 2, 3), data(later(100), 0, 4, 5, 6)
	both := [][]int16{{1, 2, 3}, {4, 5, 6}}
	const mark = -0x1112
	for name, c := range map[string]struct {
		stream  string
		want    [][]int16
		skipped int
	}{
		"garbage":              {one + "noise" + two, both, 5},
		"garbage like a mark":  {one + "\xee\xee\xee" + two, both, 3},
		"false header":         {one + "\xee\xee\xee\xee\xff\xff" + strings.Repeat("\x00", 12) + two, both, 18},
		"unframed result":      {one + "RESULT:FAILURE;Info: x\n" + two, both, 23},
		"packet cut short":     {one + one[:27] + two, both, 27},
		"count beyond payload": {one + framed(0, pack(int32(1<<30), int32(0))) + two, both, 24},
		"index beyond sweep":   {one + data(noon, 3, 9) + data(noon, -1, 9) + two, both, 52},
		"other types":          {one + framed(3, pack(float32(116), float32(40))) + framed(77, "?") + two, both, 0},
		"levels like a mark":   {data(noon, 0, mark, mark, mark) + two, [][]int16{{mark, mark, mark}, both[1]}, 0},
		"link ends in a sweep": {one + data(later(100), 0, 4), [][]int16{both[0], {4, lost, lost}}, 0},
		"stall in a sweep":     {data(noon, 0, 1) + data(later(5), 1, 2, 3) + data(later(10), 0, 4) + data(later(9000), 1, 5, 6), both, 0},
		"loss in first sweep":  {data(noon, 0, 1) + data(noon, 2, 3), [][]int16{{1, lost, 3}}, 0},
		"loss, clock stands":   {one + data(noon, 0, 4) + data(noon, 2, 9), [][]int16{both[0], {4, lost, lost}, {lost, lost, 9}}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			endpoint := streaming(t, description(1, 88e6, 3), c.stream)
			log := logOf(&endpoint)
			got, err := collect(t, endpoint, scanOf(3), -1)
			wantError(t, err, "closed the connection")
			wantLevels(t, got, c.want...)
			if strings.HasSuffix(log.String(), fmt.Sprintf("bytes=%d\n", c.skipped)) != (c.skipped > 0) {
				t.Errorf("want %d bytes skipped; the log is %q", c.skipped, log)
			}
		})
	}
}

func TestSimulatedFaults(t *testing.T) {
	clock := noon
	endpoint := simulate(t, &rmtpsim.Server{
		PacketPoints: 1,
		Now:          func() time.Time { clock = clock.Add(time.Second); return clock },
		Fault: func(sweep, packet int, frame []byte) ([]byte, bool) {
			if sweep == packet {
				frame = nil
			}
			return frame, sweep == 3 && packet == 1
		},
	})
	got, err := collect(t, endpoint, scanOf(3), -1)
	wantError(t, err, "closed the connection")
	wantLevels(t, got, []int16{lost, 1, 2}, []int16{100, lost, 102}, []int16{200, 201, lost}, []int16{300, 301, lost})
}

func TestInvalidDateKeepsTheSweep(t *testing.T) {
	for name, clock := range map[string]string{"zeros": strings.Repeat("\x00", 9), "30 February": "\xe8\x07\x02\x1e\x00\x00\x00\x00\x00"} {
		t.Run(name, func(t *testing.T) {
			dated := func(packet string) string { return packet[:6] + clock + packet[15:] }
			got := mustCollect(t, streaming(t, dated(description(1, 88e6, 2)), "?", dated(data(noon, 0, 1)), dated(data(noon, 1, 2))), scanOf(2), 1)
			wantLevels(t, got, []int16{1, 2})
			if got[0].Stamp != (frame.Stamp{}) {
				t.Errorf("got the stamp %+v, want none", got[0].Stamp)
			}
		})
	}
}

func TestNewHeadersMakeANewSetup(t *testing.T) {
	got := mustCollect(t, streaming(t,
		framed(7, "DEVICE=EB200, detector = peek,ifbw=wide,rfattenuation=10dB\xa6\xccV\n"), description(1, 88e6, 2), data(noon, 0, 1),
		description(0, 400e6, 3), data(noon, 1, 2, 3),
		framed(7, "DEVICE=EM100"), data(noon, 0, 4, 5, 6),
	), scanOf(2), 3)
	wantLevels(t, got, []int16{1, lost}, []int16{lost, 2, 3}, []int16{4, 5, 6})
	for i, want := range []string{
		"EB200 peak 8.8e+07 dBuV map[ifbw:wide rfattenuation:10dBμV]",
		"EB200 peak 4e+08 dBuV/m map[ifbw:wide rfattenuation:10dBμV]",
		"EM100  4e+08 dBuV/m map[]",
	} {
		if s := got[i].Setup; fmt.Sprintf("%s %s %v %s %v", s.Device, s.Detector, s.StartHz, s.Unit, s.Other) != want {
			t.Errorf("setup %d is %+v, want %s", i, s, want)
		}
	}
}

// still is a source that costs nothing after its first sweep.
type still struct{ counter }

func (s *still) Sweep(values []int16, axis frame.Segment, at time.Time) bool {
	return s.drawn.Load() > 0 || s.counter.Sweep(values, axis, at)
}

// BenchmarkMeasure includes the simulator's own work, in the same process.
func BenchmarkMeasure(b *testing.B) {
	for _, points := range []int{1601, 100_000} {
		b.Run(fmt.Sprint(points), func(b *testing.B) {
			b.ReportAllocs()
			b.SetBytes(2 * int64(points))
			err := newReceiver(b, simulate(b, &rmtpsim.Server{Source: &still{}})).Measure(b.Context(), scanOf(points), func(m *drivers.Measurement) error {
				if isData(m) && !b.Loop() {
					return errEnough
				}
				return nil
			})
			if !errors.Is(err, errEnough) {
				b.Fatal(err)
			}
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "sweeps/s")
		})
	}
}
