//go:build mounts && linux

package e2e

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"rfgate/agent"
	"rfgate/internal/testkit"
)

// disk is a real ext4 file system in an image file. It takes root.
type disk struct {
	t          *testing.T
	image, dir string
}

func newDisk(t *testing.T, size, dir string) *disk {
	d := &disk{t: t, image: filepath.Join(t.TempDir(), "ext4.img"), dir: dir}
	testkit.Must(t, os.MkdirAll(dir, 0o700))
	d.run("mkfs.ext4", "-q", "-m", "0", "-b", "4096", d.image, size)
	d.mount("rw")
	t.Cleanup(func() { d.run("umount", "--lazy", dir) })
	return d
}

func (d *disk) run(args ...string) {
	d.t.Helper()
	if output, err := exec.Command(args[0], args[1:]...).CombinedOutput(); err != nil {
		d.t.Fatalf("%v: %v: %s", args, err, output)
	}
}

func (d *disk) mount(mode string) { d.run("mount", "-o", "loop,commit=600,"+mode, d.image, d.dir) }

func (d *disk) remount(mode string) {
	d.run("umount", d.dir)
	d.mount(mode)
}

// fail stops the file system dead: neither its data nor its journal is flushed, and every call fails from then on.
func (d *disk) fail() {
	const shutdown, noLogFlush = 0x8004587d, 2 // EXT4_IOC_SHUTDOWN
	dir, err := os.Open(d.dir)
	testkit.Must(d.t, err)
	testkit.Must(d.t, errors.Join(unix.IoctlSetPointerInt(int(dir.Fd()), shutdown, noLogFlush), dir.Close()))
}

// cutPower discards every write that was not synced, and proves that it does.
func (d *disk) cutPower(running *process) {
	witness := filepath.Join(d.dir, "unsynced")
	testkit.Must(d.t, os.WriteFile(witness, []byte("lost"), 0o600))
	d.fail()
	running.kill()
	d.remount("rw")
	if text, _ := os.ReadFile(witness); string(text) == "lost" {
		d.t.Fatal("an unsynced write survived, so this was no power cut")
	}
}

func stationOnDisk(t *testing.T, size string, receiver *numbered) (*station, *disk) {
	s := newStation(t, "s1", fmTask(receiver.address))
	return s, newDisk(t, size, filepath.Join(s.dir, "data"))
}

func TestMountPowerCutsLoseNothingAcceptedOrAcknowledged(t *testing.T) {
	receiver, random := newNumbered(t, 1601, 2*time.Millisecond), rand.New(rand.NewPCG(1, 1))
	s, stationDisk := stationOnDisk(t, "1G", receiver)
	c := &center{t: t, dir: t.TempDir(), address: testkit.FreeAddress(t), store: "embedded"}
	centerDisk := newDisk(t, "1G", c.dir)
	c.start()
	link := testkit.NewLink(t, c.address, 0, 0)
	s.joinThrough(c, link.Address)
	s.start()
	accepted := uint64(0)
	for cut := range setting(t, "RFGATE_POWER_CUTS", 9) {
		link.SetDown(cut%3 == 1) // so that the disk has the only copy
		time.Sleep(time.Duration(random.IntN(1000)) * time.Millisecond)
		accepted = s.until("more is accepted", func(status agent.Status) bool { return status.Accepted > accepted }).Accepted
		if cut%3 == 2 {
			centerDisk.cutPower(c.process)
			c.start()
			continue
		}
		stationDisk.cutPower(s.process)
		var after agent.Status
		testkit.Must(t, json.Unmarshal([]byte(run(t, "rfgate", "queue", "stats", "--json", "--config", s.config)), &after))
		if after.Accepted < accepted || after.Dropped > 0 {
			t.Fatalf("%d were accepted before the cut, and now: %+v", accepted, after.Stats)
		}
		s.start()
	}
	link.SetDown(false)
	s.until("it runs", func(agent.Status) bool { return true })
	s.drain()
	t.Log(len(s.wantEachAcceptedFrameOnce(c.rawTables()[s.id], receiver)), "sweeps were stored")
}

func TestMountAFullDiskDropsTheOldestAndReportsIt(t *testing.T) {
	receiver := newNumbered(t, 20_000, 2*time.Millisecond)
	s, d := stationOnDisk(t, "80M", receiver)
	c := newCenter(t, "embedded")
	s.join(c)
	s.start()
	s.until("it is synced", func(status agent.Status) bool { return status.Delivered > 0 })
	c.stop()
	full := s.until("the reserve is reached", func(status agent.Status) bool { return status.Dropped > 0 && hasProblem("queue_full")(status) })
	if full.DiskBytes < 30<<20 || full.DiskError != "" {
		t.Errorf("%+v", full.Stats)
	}
	other := filepath.Join(d.dir, "another program's file")
	testkit.Eventually(t, "another program takes the rest", func() bool {
		if file, err := os.OpenFile(other, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err == nil {
			_, _ = file.Write(make([]byte, 64<<20))
			file.Close()
		}
		return hasProblem("disk_failing")(s.until("it runs", func(agent.Status) bool { return true }))
	})
	testkit.Must(t, os.Remove(other))
	c.start()
	s.until("the disk is written again", func(status agent.Status) bool { return status.DiskError == "" })
	status := s.drain()

	run(t, "rfgate", "queue", "export", filepath.Join(t.TempDir(), "rest.rfx"), "--config", s.config) // waits for the statistics
	var reported uint64
	for _, line := range c.frames(s.id, "--type", "gap") {
		reported += line.Gap.Frames
	}
	if s.wantEachAcceptedFrameOnce(c.rawTables()[s.id], receiver); reported != status.Dropped {
		t.Errorf("%d are reported of %+v", reported, status.Stats)
	}
	if left, _ := filepath.Glob(filepath.Join(d.dir, "queue", "raw-*")); len(left) > 0 {
		t.Errorf("delivered space was kept: %v", left)
	}
}

func TestMountAFailedOrReadOnlyDiskStopsNoDelivery(t *testing.T) {
	s, d := stationOnDisk(t, "80M", newNumbered(t, 401, 10*time.Millisecond))
	c := newCenter(t, "embedded")
	s.join(c)
	s.start()
	wantMore := func() {
		t.Helper()
		from := time.Now().Add(time.Second).Format(time.RFC3339Nano)
		testkit.Eventually(t, "new sweeps arrive", func() bool { return len(c.frames(s.id, "--from", from)) > 100 })
	}
	wantMore()
	d.fail()
	wantMore()
	s.kill()
	d.remount("rw") // which replays the journal
	d.remount("ro")
	s.start()
	wantMore()
}

func TestMountAFullCenterMakesTheDataWait(t *testing.T) {
	receiver := newNumbered(t, 20_000, 5*time.Millisecond)
	c := &center{t: t, dir: t.TempDir(), address: testkit.FreeAddress(t), store: "embedded"}
	ballast := filepath.Join(newDisk(t, "400M", c.dir).dir, "ballast")
	(&disk{t: t}).run("fallocate", "--length", "345M", ballast)
	c.start()
	s := newStation(t, "s1", fmTask(receiver.address))
	s.join(c)
	s.start()
	s.until("the center is full", func(status agent.Status) bool { return hasProblem("uplink_down")(status) && status.Delivered > 0 })
	testkit.Must(t, os.Remove(ballast))
	if status := s.drain(); status.Dropped > 0 {
		t.Errorf("%+v", status.Stats)
	}
	s.wantEachAcceptedFrameOnce(c.rawTables()[s.id], receiver)
}

func TestMountRootActsAsTheFoldersOwner(t *testing.T) {
	c, s := newCenter(t, "embedded"), newStation(t, "s1", "")
	s.fillQueue(1, 1)
	data, root := filepath.Join(s.dir, "data"), &disk{t: t}
	root.run("chmod", "755", s.dir, filepath.Dir(s.dir))
	root.run("chown", "-R", "65534:65534", data)
	run(t, "rfgate", "queue", "export", filepath.Join(s.dir, "x.rfx"), "--remove", "--config", s.config)
	s.join(c)
	if left, err := exec.Command("find", data, "-user", "root").CombinedOutput(); err != nil || len(left) > 0 {
		t.Errorf("root owns %s: %v", left, err)
	}
}
