package e2e

import (
	"context"
	"encoding/json"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"rfgate/drivers/rmtp/rmtpsim"
	"rfgate/internal/archive"
	"rfgate/internal/frame"
	"rfgate/internal/store"
	"rfgate/internal/store/embedded"
	"rfgate/internal/store/hbase"
	"rfgate/internal/testkit"
)

// numbered is an RMTP receiver that writes each sweep's number into its first two levels, and notes when it was sent.
type numbered struct {
	address string
	sweeper testkit.Sweeper

	mu   sync.Mutex
	sent []time.Time
}

func newNumbered(t *testing.T, points int, interval time.Duration) *numbered {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	n := &numbered{address: "rmtp://" + listener.Addr().String(), sweeper: testkit.NewSweeper(t, "s", "t", points)}
	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() { _ = (&rmtpsim.Server{Source: n, Interval: interval}).Serve(ctx, listener) })
	t.Cleanup(func() { cancel(); serving.Wait() })
	return n
}

func (n *numbered) Points(int) int { return n.sweeper.Meta.Settings.Points }

func (n *numbered) Sweep(values []int16, _ frame.Segment, _ time.Time) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	copy(values, n.levels(len(n.sent)))
	n.sent = append(n.sent, time.Now())
	return true
}

func (n *numbered) levels(number int) []int16 {
	values := n.sweeper.Levels(number)
	values[0], values[1] = int16(number/10000), int16(number%10000)
	return values
}

// number returns which sweep this is, and fails the test if it has changed.
func (n *numbered) number(t *testing.T, values []int16) int {
	t.Helper()
	number := int(values[0])*10000 + int(values[1])
	if !slices.Equal(values, n.levels(number)) {
		t.Fatalf("sweep %d has changed", number)
	}
	return number
}

func (n *numbered) sentAt() []time.Time {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.sent)
}

// rawTables stops a center, and returns each station's frames as a scan of the tables finds them, with no index.
func (c *center) rawTables() map[string][]frame.Frame {
	c.stop()
	var s store.Store
	var err error
	if c.store == "embedded" {
		s, err = embedded.Open(filepath.Join(c.dir, "store.db"))
	} else {
		s, err = hbase.Open(c.store, testkit.Log(c.t))
	}
	testkit.Must(c.t, err)
	defer s.Close()
	var metas frame.MetaCache
	frames := map[string][]frame.Frame{}
	for _, table := range []string{"FSCAN", archive.StationTable} {
		for row, err := range s.Scan(c.t.Context(), table, store.Range{}) {
			testkit.Must(c.t, err)
			f, err := archive.FrameOf(row, &metas)
			testkit.Must(c.t, err)
			frames[f.Meta.Summary.Station] = append(frames[f.Meta.Summary.Station], f)
		}
	}
	return frames
}

// wantEachAcceptedFrameOnce stops a drained station, checks the tables against what
// its queue ever accepted, and returns the numbers of the sweeps that arrived.
func (s *station) wantEachAcceptedFrameOnce(stored []frame.Frame, receiver *numbered) map[int]bool {
	s.t.Helper()
	s.stop()
	var ledger struct {
		State struct {
			Series map[string]struct{ Next, Dropped int }
		}
	}
	text, err := os.ReadFile(filepath.Join(s.dir, "data", "queue", "ledger.json"))
	testkit.Must(s.t, err)
	testkit.Must(s.t, json.Unmarshal(text, &ledger))

	ids, numbers, fromReceiver := map[frame.ID]bool{}, map[int]bool{}, 0
	var content frame.Content
	for _, f := range stored {
		if testkit.Must(s.t, content.Decode(f)); ids[f.ID] {
			s.t.Fatalf("frame %s has two rows", f.ID)
		}
		if ids[f.ID] = true; f.Type.FromReceiver() {
			fromReceiver++
		}
		if f.Type == frame.TypeData {
			number := receiver.number(s.t, content.Levels)
			if numbers[number] {
				s.t.Fatalf("sweep %d has two rows", number)
			}
			numbers[number] = true
		}
	}
	if raw := ledger.State.Series["raw"]; fromReceiver != raw.Next-raw.Dropped {
		s.t.Fatalf("%s: %d rows, for %+v", s.id, fromReceiver, raw)
	}
	return numbers
}
