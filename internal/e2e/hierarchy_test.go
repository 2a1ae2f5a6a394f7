package e2e

import (
	"strings"
	"testing"
	"time"

	"rfgate/internal/center/centertest"
	"rfgate/internal/testkit"
)

func (c *center) link(args ...string) string {
	c.t.Helper()
	return run(c.t, append(append([]string{"rfcenter", "center"}, args...), "--data", c.dir)...)
}

func (c *center) sendTo(other *center, name string, flags ...string) {
	c.link(append([]string{"join", name, other.link("add", "below-"+name, "--station", "5101*")}, flags...)...)
}

func (c *center) untilForwarded() {
	testkit.Eventually(c.t, "the link's queue is empty", func() bool {
		first, _, _ := strings.Cut(c.link("list", "--format", "json"), "\n")
		return strings.Contains(first, `"queued":0,`) && strings.Contains(first, `"state":"ok"`)
	})
}

// sameFrames compares two centers' frames of a station, byte for byte.
func (c *center) sameFrames(other *center, station string) bool {
	export := func(c *center) string {
		c.stop()
		defer c.start()
		return string(centertest.Stored(c.t, c.dir, station, "all"))
	}
	return export(c) == export(other)
}

func TestThreeLevelsLoseNothingWhenTheMiddleIsKilled(t *testing.T) {
	t.Parallel()
	city, province, nation, ministry := newCenter(t, "embedded"), newCenter(t, "embedded"), newCenter(t, "embedded"), newCenter(t, "embedded")
	city.sendTo(province, "province", "--raw")
	province.sendTo(nation, "nation", "--raw")
	nation.sendTo(ministry, "ministry")
	s := newStation(t, "51010001", fmTask(newNumbered(t, 401, 5*time.Millisecond).address))
	s.join(city)
	s.fillQueue(5000, 401)
	s.start()
	for range 6 {
		time.Sleep(300 * time.Millisecond)
		province.kill()
		province.start()
	}
	s.untilDelivered(100)
	s.stop()
	for _, c := range []*center{city, province, nation} {
		c.untilForwarded()
	}
	sweeps, rows := len(nation.frames(s.id)), len(ministry.frames(s.id, "--type", "occupancy"))
	t.Logf("%d sweeps and %d rows of occupancy\n%s", sweeps, rows, province.link("list"))
	if sweeps < 5100 || !city.sameFrames(province, s.id) || !city.sameFrames(nation, s.id) {
		t.Errorf("the levels differ: the city has %d sweeps", len(city.frames(s.id)))
	}
	if rows == 0 || rows != len(city.frames(s.id, "--type", "occupancy")) || len(ministry.frames(s.id)) > 0 {
		t.Error("a link without --raw must carry all statistics, and no sweep")
	}
	nation.link("set", "ministry", "--raw")
	nation.link("resend", "ministry", "--all")
	if nation.untilForwarded(); !city.sameFrames(ministry, s.id) {
		t.Error("the resend is incomplete")
	}
}

func TestARingFallsQuietDespiteKills(t *testing.T) {
	t.Parallel()
	ring := []*center{newCenter(t, "embedded"), newCenter(t, "embedded"), newCenter(t, "embedded")}
	for i, c := range ring {
		c.sendTo(ring[(i+1)%len(ring)], "next", "--raw")
	}
	sweeper := testkit.NewSweeper(t, "51010001", "fm", 401)
	for i := range 6 {
		ring[i%3].load(sweeper.Sweeps(500*i, 500*i+500))
		ring[(i+1)%3].kill()
		ring[(i+1)%3].start()
	}
	lists := func() (all string) {
		for _, c := range ring {
			c.untilForwarded()
			all += c.link("list", "--format", "json")
		}
		return all
	}
	testkit.Eventually(t, "no link delivers for a second", func() bool {
		before := lists()
		time.Sleep(time.Second)
		return lists() == before
	})
	for _, c := range ring {
		if got := len(c.frames("51010001")); got != 3000 {
			t.Errorf("a center has %d frames", got)
		}
	}
}
