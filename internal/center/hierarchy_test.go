package center_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"rfgate/buffer"
	"rfgate/internal/api"
	"rfgate/internal/center/centertest"
	"rfgate/internal/frame"
	"rfgate/internal/testkit"
	"rfgate/uplink"
)

// node is a center in a hierarchy.
type node struct {
	*centertest.Center
	t    *testing.T
	name string
}

func newNode(t *testing.T, name string) node { return node{centertest.New(t), t, name} }

func (n node) post(path string, request any) error {
	return n.Admin.Call(n.t.Context(), path, request, &struct{}{})
}

func (n node) codeFor(name string, stations ...string) string {
	var reply api.AddStationReply
	testkit.Must(n.t, n.Admin.Call(n.t.Context(), api.CentersPath, api.SenderRequest{Name: name, Stations: stations}, &reply))
	return reply.Code
}

func (n node) sendTo(other node, raw bool, stations ...string) {
	request := api.LinkRequest{Name: other.name, Code: other.codeFor(n.name, stations...), Raw: &raw, MaxQueueBytes: buffer.MinMaxBytes}
	testkit.Must(n.t, n.post(api.JoinCenterPath, request))
}

func (n node) load(frames ...frame.Frame) error {
	return n.post(api.ImportPath, frame.EncodeBatch(frames))
}

func (n node) read(path string) []byte {
	var text bytes.Buffer
	_, err := n.Admin.Stream(n.t.Context(), path, nil, &text)
	testkit.Must(n.t, err)
	return text.Bytes()
}

func (n node) links() (links []api.Link) {
	for line := range bytes.Lines(n.read(api.CentersPath)) {
		links = append(links, api.Link{})
		testkit.Must(n.t, json.Unmarshal(line, &links[len(links)-1]))
	}
	return links
}

func (n node) hasProblem(name string) bool {
	return slices.ContainsFunc(n.links(), func(l api.Link) bool {
		return slices.ContainsFunc(l.Problems, func(p api.Problem) bool { return p.Name == name && p.Remedy != "" })
	})
}

// everything restarts the center, to read the frames of s1 from its store.
func (n node) everything(types string) []byte {
	n.Stop()
	defer n.Start()
	return centertest.Stored(n.t, n.Options.DataDir, "s1", strings.Fields(types)...)
}

func (n node) framesTaken() (count int) {
	_, after, _ := bytes.Cut(n.read(api.MetricsPath), []byte("\nrfcenter_frames_stored_total "))
	_, err := fmt.Sscan(string(after), &count)
	testkit.Must(n.t, err)
	return count
}

// settle waits until no frame is on its way. One in flight is in its sender's queue, and no center has taken more meanwhile.
func settle(t *testing.T, nodes ...node) {
	t.Helper()
	last := -1
	testkit.Eventually(t, "the links are quiet", func() bool {
		before, busy := last, false
		last = 0
		for _, n := range nodes {
			busy = busy || slices.ContainsFunc(n.links(), func(l api.Link) bool { return l.Queued > 0 || l.State == "resending" })
			last += n.framesTaken()
		}
		if busy {
			last = -1
		}
		return !busy && last == before
	})
}

func wantRefused(t *testing.T, err error, words string) {
	t.Helper()
	if _, refused := errors.AsType[*api.Error](err); !refused || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want a refusal with %q", err, words)
	}
}

func TestEveryTopologyFallsQuiet(t *testing.T) {
	for name, shape := range map[string]struct {
		links [][2]int
		// copies are how often each center gets a frame that enters at the first: once for each route.
		copies []int
	}{
		"three levels": {[][2]int{{0, 1}, {1, 2}}, []int{1, 1, 1}},
		"peers":        {[][2]int{{0, 1}, {1, 0}}, []int{1, 1}},
		"ring":         {[][2]int{{0, 1}, {1, 2}, {2, 0}}, []int{1, 1, 1}},
		"ring above":   {[][2]int{{0, 1}, {1, 2}, {2, 3}, {3, 1}}, []int{1, 1, 1, 1}},
		"diamond":      {[][2]int{{0, 1}, {0, 2}, {1, 3}, {2, 3}}, []int{1, 1, 1, 2}},
		"mesh":         {[][2]int{{0, 1}, {1, 0}, {0, 2}, {2, 0}, {1, 2}, {2, 1}}, []int{1, 2, 2}},
	} {
		t.Run(name, func(t *testing.T) {
			var nodes []node
			for i := range shape.copies {
				nodes = append(nodes, newNode(t, fmt.Sprint("c", i)))
			}
			for _, link := range shape.links {
				nodes[link[0]].sendTo(nodes[link[1]], true, "*")
			}
			const sweeps = 50
			testkit.Must(t, send(t, join(t, nodes[0].Center), testkit.NewSweeper(t, "s1", "fm", 101).Sweeps(0, sweeps)...))
			settle(t, nodes...)
			for i, n := range nodes {
				if got := n.framesTaken(); got != sweeps*shape.copies[i] || len(n.Frames("s1")) != sweeps {
					t.Errorf("%s took %d frames, and has %d", n.name, got, len(n.Frames("s1")))
				}
				if !bytes.Equal(n.everything("all"), nodes[0].everything("all")) {
					t.Errorf("%s has other bytes", n.name)
				}
			}
		})
	}
}

func importedSweeps(t *testing.T, first, end, points int, provisional bool) (frames []frame.Frame) {
	s := testkit.NewSweeper(t, "s1", "old", points)
	s.Origin = uint64(points)
	for _, f := range s.Sweeps(first, end) {
		frames = append(frames, f.Restamped(frame.Stamp{Clock: frame.Clock{Source: frame.ClockImported}, Provisional: provisional}))
	}
	return frames
}

func TestARecountReplacesItsRowsAbove(t *testing.T) {
	city, province, nation := newNode(t, "city"), newNode(t, "province"), newNode(t, "nation")
	city.sendTo(province, true, "s1")
	province.sendTo(nation, false, "s*")
	for _, frames := range [][]frame.Frame{
		importedSweeps(t, 0, 100, 101, false),
		importedSweeps(t, 100, 101, 60, true), // superseded below, with the rows that count it
		importedSweeps(t, 100, 2000, 101, false),
	} {
		testkit.Must(t, errors.Join(city.load(frames...), city.post(api.ImportCountPath, api.ImportCount{})))
		settle(t, city, province, nation)
		testkit.Must(t, province.post(api.ImportCountPath, api.ImportCount{}))
		const statistics = "occupancy max-hold distribution"
		if !bytes.Equal(province.everything("all"), city.everything("all")) || !bytes.Equal(nation.everything("all"), city.everything(statistics)) {
			t.Fatalf("after %d more sweeps, the centers differ", len(frames))
		}
	}
	if sweeps, rows := len(province.Frames("s1")), len(nation.Frames("s1", "type=occupancy")); sweeps != 2000 || rows == 0 {
		t.Errorf("%d sweeps, %d rows", sweeps, rows)
	}
}

func TestUncoveredStationsBlockNothingAndCanBeResent(t *testing.T) {
	city, province := newNode(t, "city"), newNode(t, "province")
	testkit.Must(t, city.load(testkit.NewSweeper(t, "51019", "fm", 11).Sweeps(0, 5000)...))
	city.sendTo(province, true, "5101*")
	testkit.Must(t, city.load(slices.Concat(testkit.NewSweeper(t, "51020", "fm", 11).Sweeps(6000, 6007), testkit.NewSweeper(t, "51010", "fm", 11).Sweeps(0, 9))...))
	settle(t, city, province)
	city.Stop()
	city.Start()
	if len(province.Frames("51010")) != 9 || len(province.Frames("51020")) != 0 || city.links()[0].Missed != 7 || !city.hasProblem("frames_refused") {
		t.Fatalf("%+v", city.links())
	}
	testkit.Must(t, errors.Join(province.post(api.AllowCenterPath, api.SenderRequest{Name: "city", Stations: []string{"51*"}}), city.post(api.ResendPath, api.ResendRequest{Name: "province"})))
	settle(t, city, province)
	if len(province.Frames("51020")) != 7 || len(province.Frames("51019")) != 0 || city.links()[0].State != "ok" {
		t.Fatalf("%+v", city.links())
	}
	wantRefused(t, city.post(api.ResendPath, api.ResendRequest{Name: "province"}), "missed nothing")
	testkit.Must(t, city.post(api.ResendPath, api.ResendRequest{Name: "province", All: true}))
	city.Stop()
	city.Start()
	settle(t, city, province)
	if got := len(province.Frames("51019")); got != 5000 {
		t.Errorf("%d of the frames from before the join arrived", got)
	}
}

func TestAFullQueueIsReportedAndMadeGood(t *testing.T) {
	city, province := newNode(t, "city"), newNode(t, "province")
	city.sendTo(province, true, "*")
	province.Stop()
	const sweeps = 400
	s := testkit.NewSweeper(t, "s1", "fm", 60_000)
	for n := 0; n < sweeps; n += 20 {
		testkit.Must(t, city.load(s.Sweeps(n, n+20)...))
	}
	testkit.Eventually(t, "the problems show", func() bool { return city.hasProblem("frames_dropped") && city.hasProblem("cannot_deliver") })
	wantRefused(t, city.post(api.LeaveCenterPath, api.LinkRequest{Name: "province"}), "--discard")
	if !bytes.Contains(city.read(api.MetricsPath), []byte(`rfcenter_link_problem{center="province",direction="to",problem="frames_dropped"} 1`)) {
		t.Error("the metrics lack the loss")
	}
	province.Start()
	settle(t, city, province)
	if !province.hasProblem("frames_dropped") {
		t.Errorf("the province was not told: %+v", province.links())
	}
	testkit.Must(t, city.post(api.ResendPath, api.ResendRequest{Name: "province"}))
	settle(t, city, province)
	if !bytes.Equal(province.everything("all"), city.everything("all")) || city.links()[0].State != "ok" {
		t.Errorf("the centers differ: %+v", city.links())
	}
}

func TestABatchThatCannotBeQueuedIsNotAcknowledged(t *testing.T) {
	city, province := newNode(t, "city"), newNode(t, "province")
	city.sendTo(province, true, "*")
	province.Stop()
	queues, _ := filepath.Glob(filepath.Join(city.Options.DataDir, "links", "*", "queue"))
	testkit.Must(t, errors.Join(os.RemoveAll(queues[0]), os.WriteFile(queues[0], nil, 0o600)))
	station, frames := join(t, city.Center), testkit.NewSweeper(t, "s1", "fm", 11).Sweeps(0, 3)
	for range 3 {
		wantRefused(t, send(t, station, frames...), "write the queue")
	}
	if !city.hasProblem("queue_disk") || city.links()[0].Queued != 3 {
		t.Errorf("%+v", city.links())
	}
	testkit.Must(t, os.Remove(queues[0]))
	testkit.Must(t, send(t, station, frames...))
}

func TestACentersCredentialOnlyForwards(t *testing.T) {
	province := newNode(t, "province")
	code, err := api.ParseJoinCode(province.codeFor("city", "s1"))
	testkit.Must(t, err)
	credential, err := uplink.Join(t.Context(), code, code.Station, t.TempDir())
	testkit.Must(t, err)
	_, err = uplink.Join(t.Context(), code, code.Station, t.TempDir())
	wantRefused(t, err, "used already")
	clients, err := credential.Clients()
	testkit.Must(t, err)
	defer clients[0].Close()
	batch := frame.EncodeBatch(testkit.NewSweeper(t, "s1", "fm", 11).Sweeps(0, 1))
	for path, request := range map[string]any{
		api.BatchesPath: batch, api.ImportPath: batch, api.ReportsPath: api.Report{Station: "s1"},
		api.TimePath: nil, api.FramesPath + "?station=s1": nil, api.CentersPath: nil, api.BackupPath: nil,
	} {
		if refusal, _ := errors.AsType[*api.Error](clients[0].Call(t.Context(), path, request, &struct{}{})); refusal == nil || refusal.Status != 401 {
			t.Errorf("%s: %v", path, refusal)
		}
	}
	wantRefused(t, join(t, province.Center).Call(t.Context(), api.ForwardPath, batch, &struct{}{}), "does not know")
}

func TestARevokedCenterKeepsItsFramesForANewCode(t *testing.T) {
	city, province := newNode(t, "city"), newNode(t, "province")
	city.sendTo(province, true, "*")
	unspent := province.codeFor("city", "*")
	testkit.Must(t, province.post(api.RevokeCenterPath, api.SenderRequest{Name: "city"}))
	testkit.Must(t, city.load(testkit.NewSweeper(t, "s1", "fm", 11).Sweeps(0, 3)...))
	testkit.Eventually(t, "the link fails", func() bool { return city.hasProblem("cannot_deliver") })
	for words, request := range map[string]api.LinkRequest{
		"cancelled":          {Name: "province", Code: unspent},
		"cannot join itself": {Name: "me", Code: city.codeFor("me", "*")},
		"is for station":     {Name: "province", Code: province.Code("s1").String()},
		"already sends":      {Name: "again", Code: province.codeFor("city", "*")},
		"only at the end":    {Name: "province", Code: unspent, Stations: []string{"*1"}},
	} {
		wantRefused(t, city.post(api.JoinCenterPath, request), words)
	}
	node{city.Center, t, "renamed"}.sendTo(province, true, "*")
	settle(t, city, province)
	if got, seen := len(province.Frames("s1")), province.links()[1].LastDelivery; got != 3 || time.Since(seen) > time.Hour {
		t.Errorf("%d frames, %+v", got, province.links())
	}
	testkit.Must(t, city.post(api.LeaveCenterPath, api.LinkRequest{Name: "province"}))
	if left, _ := filepath.Glob(filepath.Join(city.Options.DataDir, "links", "*")); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}
