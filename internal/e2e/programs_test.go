// Package e2e tests the built programs, as their users run them.
package e2e

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"rfgate/agent"
	"rfgate/internal/center/centertest"
	"rfgate/internal/frame/levels"
	"rfgate/internal/testkit"
)

var binDir string

type line = centertest.Line

func TestMain(m *testing.M) {
	if runtime.GOOS == "windows" {
		return // the tests stop programs with signals
	}
	var err error
	if binDir, err = os.MkdirTemp("", "rfgate-bin-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(binDir)
	if output, err := exec.Command("go", "build", "-o", binDir, "rfgate/cmd/...").CombinedOutput(); err != nil {
		panic(fmt.Sprint(string(output), err))
	}
	m.Run()
}

func command(args ...string) *exec.Cmd {
	return exec.Command(filepath.Join(binDir, args[0]), args[1:]...)
}

// try runs a program to its end. The error holds what it said on standard error.
func try(args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := command(args...)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%w: %s", err, stderr.Bytes())
	}
	return string(stdout), err
}

func run(t *testing.T, args ...string) string {
	t.Helper()
	stdout, err := try(args...)
	testkit.Must(t, err)
	return stdout
}

func wantFailure(t *testing.T, words string, args ...string) {
	t.Helper()
	if _, err := try(args...); err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("%v: got %v, want a failure with %q", args[:2], err, words)
	}
}

// process is a program that runs until it is told to stop, or the test ends.
type process struct {
	t      *testing.T
	cmd    *exec.Cmd
	stdout *bufio.Reader
	wait   func() error
}

func start(t *testing.T, args ...string) *process {
	t.Helper()
	return launch(t, command(args...))
}

func launch(t *testing.T, cmd *exec.Cmd) *process {
	t.Helper()
	p := &process{t: t, cmd: cmd, wait: sync.OnceValue(cmd.Wait)}
	if cmd.Stderr == nil {
		cmd.Stderr = t.Output()
	}
	stdout, err := p.cmd.StdoutPipe()
	testkit.Must(t, err)
	p.stdout = bufio.NewReader(stdout)
	testkit.Must(t, p.cmd.Start())
	t.Cleanup(p.kill)
	return p
}

func (p *process) line() string {
	p.t.Helper()
	line, err := p.stdout.ReadString('\n')
	testkit.Must(p.t, err)
	return strings.TrimSpace(line)
}

func (p *process) stop() {
	p.t.Helper()
	testkit.Must(p.t, p.cmd.Process.Signal(syscall.SIGTERM))
	testkit.Must(p.t, p.wait())
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill()
	_ = p.wait()
}

type center struct {
	*process
	t                   *testing.T
	dir, address, store string
}

func newCenter(t *testing.T, store string) *center {
	c := &center{t: t, dir: t.TempDir(), address: testkit.FreeAddress(t), store: store}
	c.start()
	return c
}

func (c *center) launch() {
	c.process = start(c.t, "rfcenter", "serve", "--data", c.dir, "--listen", c.address, "--store", c.store)
}

func (c *center) start() {
	c.launch()
	testkit.Eventually(c.t, "the center answers", func() bool {
		_, err := try("rfcenter", "frames", "--data", c.dir, "--station", "nobody")
		return err == nil
	})
}

func (c *center) code(station string) string {
	return strings.TrimSuffix(run(c.t, "rfcenter", "station", "add", station, "--data", c.dir), "\n")
}

func (c *center) frames(station string, flags ...string) []centertest.Line {
	c.t.Helper()
	args := append([]string{"rfcenter", "frames", "--data", c.dir, "--station", station, "--format", "json"}, flags...)
	return centertest.ParseLines(c.t, []byte(run(c.t, args...)))
}

type station struct {
	*process
	t               *testing.T
	id, dir, config string
}

// newStation writes a configuration: the station's own keys, and then the rest.
func newStation(t *testing.T, id, rest string) *station {
	s := &station{t: t, id: id, dir: t.TempDir()}
	s.config = filepath.Join(s.dir, "station.toml")
	s.configure(rest)
	return s
}

func (s *station) configure(rest string) {
	text := fmt.Sprintf("station = %q\ndata_dir = \"data\"\nlisten = \"127.0.0.1:0\"\n%s", s.id, rest)
	testkit.Must(s.t, os.WriteFile(s.config, []byte(text), 0o600))
}

func fmTask(address string) string {
	return fmt.Sprintf(`
[[receiver]]
name = "rx1"
address = %q

[[task]]
name = "fm"
receiver = "rx1"
function = "FSCAN"
start = "88 MHz"
stop = "108mhz"
step = 25000
`, address)
}

func (s *station) join(c *center) { run(s.t, "rfgate", "join", c.code(s.id), "--config", s.config) }

// joinThrough joins with a code that holds only this address.
func (s *station) joinThrough(c *center, address string) {
	run(s.t, "rfgate", "join", run(s.t, "rfcenter", "station", "add", s.id, "--data", c.dir, "--address", address), "--config", s.config)
}

func (s *station) start() { s.process = start(s.t, "rfgate", "run", "--config", s.config) }

func (s *station) until(what string, holds func(agent.Status) bool) (status agent.Status) {
	s.t.Helper()
	testkit.Eventually(s.t, what, func() bool {
		text, err := try("rfgate", "status", "--config", s.config, "--json")
		status = agent.Status{}
		return err == nil && json.Unmarshal([]byte(text), &status) == nil && holds(status)
	})
	return status
}

// untilDelivered waits until the first task has measured so often in this run, and all of that has arrived.
func (s *station) untilDelivered(measurements int) {
	s.t.Helper()
	s.until("all is measured", func(st agent.Status) bool { return st.Receivers[0].Tasks[0].Measurements >= uint64(measurements) })
	s.drain()
}

// drain restarts the agent with no tasks, which commits all that it measured, and waits for an empty queue.
func (s *station) drain() agent.Status {
	s.t.Helper()
	s.stop()
	text, err := os.ReadFile(s.config)
	testkit.Must(s.t, err)
	withoutTasks, _, _ := bytes.Cut(text, []byte("[[receiver]]"))
	testkit.Must(s.t, os.WriteFile(s.config, withoutTasks, 0o600))
	s.start()
	return s.until("all is delivered", func(st agent.Status) bool { return st.Queued == 0 && time.Since(st.Started) > time.Second })
}

func hasProblem(name string) func(agent.Status) bool {
	return func(status agent.Status) bool {
		for _, p := range status.Problems {
			if p.Name == name {
				return true
			}
		}
		return false
	}
}

// record writes sweeps as a file that "rfgate sim --play" takes.
func record(t *testing.T, sweeps [][]int16) string {
	var data []byte
	for _, sweep := range sweeps {
		data, _ = binary.Append(data, binary.LittleEndian, sweep)
	}
	path := filepath.Join(t.TempDir(), fmt.Sprintf("test_%dx%d.i16", len(sweeps), len(sweeps[0])))
	testkit.Must(t, os.WriteFile(path, data, 0o600))
	return path
}

func hundredths(line centertest.Line) []int16 {
	values := make([]int16, len(line.Levels))
	for i, db := range line.Levels {
		if values[i] = levels.Missing; db != nil {
			values[i] = int16(math.Round(*db * 100))
		}
	}
	return values
}
