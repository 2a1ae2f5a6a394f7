package agent_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"rfgate/agent"
	"rfgate/agent/config"
	"rfgate/drivers/analyser/analysersim"
	"rfgate/drivers/rmtp/rmtpsim"
	"rfgate/drivers/scene"
	"rfgate/internal/api"
	"rfgate/internal/testkit"
)

const beyondRange = "[[task]]\nname = 'high'\nfunction = 'FSCAN'\nstart = '900 GHz'\nstop = '901 GHz'\n"

func analyser(t *testing.T, name string) (*analysersim.Server, string) {
	sim := &analysersim.Server{SweepTime: 20 * time.Millisecond}
	return sim, receiver(name, "scpi://"+serve(t, sim))
}

// muteReceiver takes connections and says nothing, which keeps a trial going.
func muteReceiver(t *testing.T, name string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return receiver(name, "rmtp://"+listener.Addr().String())
}

func TestAPushLeavesOtherTasksAlone(t *testing.T) {
	var heard atomic.Int32
	address := serve(t, &rmtpsim.Server{Source: scene.NewAir(1), Interval: 20 * time.Millisecond, Heard: func(string) { heard.Add(1) }})
	p := newPusher(t, receiver("rx1", "rmtp://"+address)+scan("a", "rx1")).run()
	p.measures("a")
	before := heard.Load()
	future := scan("later", "rx1") + "from = '2099-01-01'\n"
	p.push(future).hears(api.ConfigUntried, 1, "task later: it is not due yet")
	p.push(rmtpReceiver(t, "rx2")+scan("b", "rx2")+"[[task]]\nname = 'a'\nthreshold = '20 dBuV'\n[[watch]]\nfrequency = '88.5 MHz'\n").hears(api.ConfigApplied, 2, "")
	p.measures("a", "b")
	p.until("the sources are shown", func(status agent.Status) bool {
		return slices.Contains(status.Config.Sources, config.Source{Table: "task", Name: "a", Key: "threshold", File: "revision 2", Line: 13}) &&
			slices.Contains(status.Config.Sources, config.Source{Table: "task", Name: "a", Key: "start", File: p.config.Path, Line: 11})
	})
	p.push("").hears(api.ConfigApplied, 0, "")
	if p.measures("a"); heard.Load() != before {
		t.Errorf("the untouched task's receiver got %d more commands", heard.Load()-before)
	}
}

func TestARejectedPushLeavesTheLastGoodOneRunning(t *testing.T) {
	_, text := analyser(t, "sa")
	p := newPusher(t, text+scan("a", "sa")).run()
	p.push(scan("b", "sa")).hears(api.ConfigApplied, 1, "")
	for _, bad := range [][2]string{
		{"# nothing\n", "empty"},
		{"[[task]\n", "revision 3:1"},
		{scan("c", "rx9"), `no receiver "rx9"`},
		{"data_dir = 'x'\n", "only in station.toml"},
		{beyondRange, "sa, task high: refused"},
	} {
		p.push(bad[0]).hears(api.ConfigRejected, 1, bad[1])
		p.measures("a", "b")
	}
	p.stop()
	p.run().hears(api.ConfigRejected, 1, "task high")
	p.measures("a", "b")
}

func TestAReceiverThatWorkedMustStillAnswer(t *testing.T) {
	p := newPusher(t, rmtpReceiver(t, "rx1")+scan("a", "rx1")).run()
	p.measures("a")
	p.push(receiver("rx1", "rmtp://"+testkit.FreeAddress(t))).hears(api.ConfigRejected, 0, "rx1 does not answer with its new settings")
	p.measures("a")
	p.push(rmtpReceiver(t, "rx1")).hears(api.ConfigApplied, 2, "")
}

func TestAStationThatHasJustStartedKeepsItsReceiverFromAWrongAddress(t *testing.T) {
	p := newPusher(t, muteReceiver(t, "rx1")+scan("a", "rx1")).push(receiver("rx1", "rmtp://"+testkit.FreeAddress(t)))
	p.run().hears(api.ConfigRejected, 0, "rx1 does not answer with its new settings")
}

func TestALocalPasswordGoesToNoPushedAddress(t *testing.T) {
	var leaked atomic.Bool
	guarded := func(heard func(string)) string {
		return receiver("rx1", "rmtp://"+serve(t, &rmtpsim.Server{Source: scene.NewAir(1), Interval: 20 * time.Millisecond, User: "op", Password: "s3cret", Heard: heard}))
	}
	p := newPusher(t, guarded(nil)+"user = 'op'\npassword = 's3cret'\n"+scan("a", "rx1")).run()
	p.measures("a")
	p.push(guarded(func(line string) { leaked.CompareAndSwap(false, strings.Contains(line, "s3cret")) })).hears(api.ConfigRejected, 0, "refused")
	if p.measures("a"); leaked.Load() {
		t.Error("the new address got the password")
	}
}

func TestAnUntriedPushIsJudgedLater(t *testing.T) {
	for name, c := range map[string]struct {
		text, state string
		running     uint64
	}{"measured": {scan("b", "sa"), api.ConfigApplied, 1}, "refused": {beyondRange, api.ConfigRejected, 0}} {
		t.Run(name, func(t *testing.T) {
			_, text := analyser(t, "sa")
			p := newPusher(t, text+scan("a", "sa")).run()
			p.measures("a")
			testkit.Must(t, agent.Connect(p.config).Pause(t.Context(), "sa", time.Hour))
			p.push(c.text).hears(api.ConfigUntried, 1, "sa is paused")
			p.stop()
			p.run().hears(api.ConfigUntried, 1, "")
			p.until("it serves", func(agent.Status) bool { return true })
			testkit.Must(t, agent.Connect(p.config).Pause(t.Context(), "sa", 0))
			p.hears(c.state, c.running, "")
		})
	}
}

func TestATaskOnAReceiverThatWasDownIsUntried(t *testing.T) {
	newPusher(t, receiver("rx1", "rmtp://"+testkit.FreeAddress(t))).run().push(scan("a", "rx1")).hears(api.ConfigUntried, 1, "rx1 does not answer")
}

func TestATaskThatIsOverSaysSo(t *testing.T) {
	newPusher(t, rmtpReceiver(t, "rx1")).run().push(scan("a", "rx1")+"until = '2020-01-01'\n").hears(api.ConfigApplied, 1, "task a does not run")
}

// crash stops the agent, and leaves its pushes on disk as they were while it ran.
func (p *pusher) crash() {
	state, err := os.ReadFile(p.file("pushed.json"))
	testkit.Must(p.t, err)
	p.stop()
	testkit.Must(p.t, os.WriteFile(p.file("pushed.json"), state, 0o600))
}

func TestACrashInATrialRejectsThePushAndAStopDoesNot(t *testing.T) {
	p := newPusher(t, rmtpReceiver(t, "rx1")).run()
	p.push(scan("a", "rx1")).hears(api.ConfigApplied, 1, "")
	p.push(muteReceiver(t, "mute")+scan("b", "mute")).hears(api.ConfigPending, 2, "")
	p.stop()
	p.run().hears(api.ConfigPending, 2, "")
	p.crash()
	p.run().hears(api.ConfigRejected, 1, "crashed")
	p.measures("a")
}

func TestCrashesInARowRejectAnUntriedPush(t *testing.T) {
	p := newPusher(t, rmtpReceiver(t, "rx1")).push(scan("a", "rx1") + "from = '2099-01-01'\n")
	for range 3 {
		p.run().hears(api.ConfigUntried, 1, "")
		p.crash()
	}
	p.run().hears(api.ConfigRejected, 0, "3 times in a row")
}

func TestTheKeptPushSurvivesDamage(t *testing.T) {
	p := newPusher(t, rmtpReceiver(t, "rx1")).run()
	p.push(scan("a", "rx1")).hears(api.ConfigApplied, 1, "")
	p.stop()
	testkit.Must(t, os.WriteFile(p.file("pushed.json"), []byte("x"), 0o600))
	if cfg, revision, err := agent.WithPush(p.config); err != nil || revision != 1 || len(cfg.Tasks) != 1 {
		t.Errorf("the copy gave revision %d, %v", revision, err)
	}
	testkit.Must(t, os.WriteFile(p.file("pushed-copy.json"), nil, 0o600))
	p.run().hears(api.ConfigApplied, 1, "")
	p.measures("a")
}

func TestAPushThatCannotBeKeptIsRejected(t *testing.T) {
	p := newPusher(t, rmtpReceiver(t, "rx1")+scan("a", "rx1"))
	testkit.Must(t, os.Mkdir(p.file("pushed.json.tmp"), 0o700))
	p.run().push(scan("b", "rx1")).hears(api.ConfigRejected, 0, "cannot keep it on disk")
	p.measures("a")
}

func TestARemovedReceiverIsPutBack(t *testing.T) {
	sim, text := analyser(t, "sa")
	found := sim.Panel(t.Context(), ":FREQ:STAR?")
	p := newPusher(t, "").run()
	if p.push(text+scan("a", "sa")).hears(api.ConfigApplied, 1, ""); sim.Panel(t.Context(), ":FREQ:STAR?") == found {
		t.Fatal("the analyser was not tuned")
	}
	p.push("").hears(api.ConfigApplied, 0, "")
	testkit.Eventually(t, "it is put back", func() bool { return sim.Panel(t.Context(), ":FREQ:STAR?") == found })
}

func TestPollingOutlastsNoJoinAndRefusals(t *testing.T) {
	p := newPusher(t, rmtpReceiver(t, "rx1")).push(scan("a", "rx1"))
	p.refusals = []int{http.StatusUnauthorized, http.StatusTooManyRequests, http.StatusBadGateway}
	p.start().problem("not_joined")
	p.join().hears(api.ConfigApplied, 1, "")
}

func TestAnEditThatThePushDoesNotFit(t *testing.T) {
	rx1 := rmtpReceiver(t, "rx1")
	p := newPusher(t, rx1).run()
	p.push(scan("a", "rx1")).hears(api.ConfigApplied, 1, "")
	p.stop()
	p.edit(rmtpReceiver(t, "rx2") + scan("b", "rx2"))
	var err error
	p.config, err = agent.LoadConfig(p.config.Path)
	testkit.Must(t, err)
	p.run().hears(api.ConfigRejected, 0, `no receiver "rx1"`)
	p.problem("push_unfit")
	p.measures("b")

	p.edit(rx1)
	if r, err := agent.Connect(p.config).Reload(t.Context()); err != nil || r != (agent.Reloaded{Receivers: 1, Tasks: 1}) {
		t.Errorf("%+v, %v", r, err)
	}
	p.hears(api.ConfigApplied, 1, "")
	p.measures("a")
}

func TestReload(t *testing.T) {
	rx1 := rmtpReceiver(t, "rx1")
	p := newPusher(t, rx1+scan("a", "rx1"))
	var traced atomic.Bool
	hangups := make(chan os.Signal)
	options := agent.Options{Reload: hangups, Trace: func(receiver string) func(bool, []byte) {
		return func(bool, []byte) { traced.CompareAndSwap(false, receiver == "rx2") }
	}}
	background(t, func(ctx context.Context) error { return options.Run(ctx, p.config, p.host, testkit.Log(t)) })
	p.measures("a")
	for text, want := range map[string]string{"oops": "station.toml:4", "center = 'c'\n" + rx1: "restart the agent"} {
		p.edit(text)
		if _, err := agent.Connect(p.config).Reload(t.Context()); errors.Is(err, agent.ErrNotRunning) || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		p.measures("a")
	}
	p.edit(rx1 + rmtpReceiver(t, "rx2") + scan("a", "rx1") + "enabled = false\n" + scan("b", "rx2"))
	hangups <- syscall.SIGHUP
	if p.measures("b"); !traced.Load() {
		t.Error("the new receiver is not traced")
	}
}
