package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"rfgate/agent"
	"rfgate/internal/store/storetest"
	"rfgate/internal/testkit"
)

func setting(t *testing.T, name string, fallback int) int {
	value, err := strconv.Atoi(cmp.Or(os.Getenv(name), strconv.Itoa(fallback)))
	testkit.Must(t, err)
	return value
}

// victim is a station under fire.
type victim struct {
	*station
	receiver *numbered
	kills    []time.Time
}

func (v *victim) killAndRestart() {
	v.kills = append(v.kills, time.Now())
	v.kill()
	v.start()
}

// TestFaults kills and cuts at random. RFGATE_FAULTS and RFGATE_SEED choose how often, and how.
func TestFaults(t *testing.T) {
	faults, random := setting(t, "RFGATE_FAULTS", 30), rand.New(rand.NewPCG(uint64(setting(t, "RFGATE_SEED", 1)), 0))
	store := "embedded"
	if storetest.WithHBase {
		store = storetest.HBaseURL(t)
	}
	c := newCenter(t, store)
	link := testkit.NewLink(t, c.address, 0, 0)
	newVictim := func(id, uplink string) *victim {
		receiver := newNumbered(t, 401, 10*time.Millisecond)
		return &victim{station: newStation(t, id, uplink+fmTask(receiver.address)), receiver: receiver}
	}
	victims := []*victim{newVictim("by the center", "")}
	victims[0].joinThrough(c, link.Address)
	if storetest.WithHBase {
		victims = append(victims, newVictim("straight", fmt.Sprintf("[uplink]\nurl = %q\n[clock]\nservers = [%q]\n", store, c.address)))
	}
	for _, v := range victims {
		v.start()
		v.until("frames flow", func(status agent.Status) bool { return status.Delivered > 0 })
	}

	const faultsPerHBaseKill = 80 // it takes a third of that time to return
	var hbaseReturning sync.WaitGroup
	counts := map[string]int{}
	for fault := range faults {
		pause := time.Duration(random.ExpFloat64() * float64(500*time.Millisecond))
		time.Sleep(pause)
		switch kind := random.IntN(10); {
		case storetest.WithHBase && fault%faultsPerHBaseKill == 10:
			counts["HBase killed"]++
			hbaseReturning.Wait()
			hbaseReturning.Go(storetest.KillHBase(t))
		case kind < 5:
			counts["agent killed"]++
			victims[kind%len(victims)].killAndRestart()
		case kind < 7:
			counts["center killed"]++
			c.kill()
			c.launch()
		default:
			counts["link cut"]++
			link.SetDown(true)
			time.Sleep(pause / 2)
			link.SetDown(false)
		}
	}
	hbaseReturning.Wait()
	indexed := map[string]int{}
	for _, v := range victims {
		v.until("it runs", func(agent.Status) bool { return true })
		if status := v.drain(); status.Dropped > 0 {
			t.Errorf("%s: %+v", v.id, status.Stats)
		}
		indexed[v.id] = len(c.frames(v.id))
		c.wantStatisticsOf(v.id, indexed[v.id])
	}
	tables := c.rawTables()
	for _, v := range victims {
		arrived := v.wantEachAcceptedFrameOnce(tables[v.id], v.receiver)
		costs := v.costOfKills(arrived)
		if indexed[v.id] != len(arrived) || len(costs) > 0 && costs[len(costs)/2] > 250*time.Millisecond {
			t.Errorf("%s: the index has %d of %d sweeps; kills cost %v", v.id, indexed[v.id], len(arrived), costs)
		}
		if n := len(costs); n > 0 {
			t.Logf("%s: %d sweeps stored; of %d kills the median cost %v, the 99th percentile %v, the worst %v", v.id, len(arrived), n, costs[n/2], costs[n*99/100], costs[n-1])
		}
	}
	t.Logf("%d faults: %v", faults, counts)
}

// costOfKills returns, sorted, how long before each kill the first sweep that it lost was sent. Only a kill may lose any.
func (v *victim) costOfKills(arrived map[int]bool) (costs []time.Duration) {
	sent := v.receiver.sentAt()
	for number, kill := 0, 0; kill < len(v.kills); kill++ {
		first := -1
		for ; number < len(sent) && sent[number].Before(v.kills[kill]); number++ {
			switch lost := !arrived[number]; {
			case lost && first < 0:
				first = number
			case lost || first < 0:
			case kill > 0 && sent[first].Sub(v.kills[kill-1]) < time.Second:
				first = -1 // the receiver had not yet noticed the kill before
			default:
				v.t.Fatalf("sweep %d was lost, though later ones of that run were not", first)
			}
		}
		if costs = append(costs, 0); first >= 0 {
			costs[kill] = v.kills[kill].Sub(sent[first]).Round(time.Millisecond)
		}
	}
	slices.Sort(costs)
	return costs
}

// wantStatisticsOf checks that a station's figures hold every stored sweep once, and equal a recomputation.
func (c *center) wantStatisticsOf(station string, sweeps int) {
	c.t.Helper()
	type window struct {
		Sweeps   int
		Band     float64
		Channels []map[string]any
	}
	windows := func(flags ...string) (all []window, counted int) {
		text := run(c.t, append([]string{"rfcenter", "occupancy", "--data", c.dir, "--station", station, "--format", "json"}, flags...)...)
		for object := range strings.Lines(text) {
			var w window
			testkit.Must(c.t, json.Unmarshal([]byte(object), &w))
			all, counted = append(all, w), counted+w.Sweeps
		}
		return all, counted
	}
	var own []window
	var counted int
	testkit.Eventually(c.t, "the statistics have caught up", func() bool { own, counted = windows(); return counted >= sweeps })
	if recomputed, _ := windows("--recompute"); counted != sweeps || !reflect.DeepEqual(own, recomputed) {
		c.t.Errorf("%s: %d of %d sweeps were counted, or the figures differ from a recomputation", station, counted, sweeps)
	}
}
