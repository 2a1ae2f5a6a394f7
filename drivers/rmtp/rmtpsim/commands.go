package rmtpsim

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	busy = "设备忙 (busy)"
	// widebandID stands for a wideband function itself. Its channels have the ids above.
	widebandID = 100
	// farewellTimeout is how long a pre-empted client has to read why.
	farewellTimeout = 5 * time.Second
)

func (c *client) grant(function, arguments string) bool {
	fields := strings.Split(arguments, ":")
	priority, err := strconv.Atoi(strings.TrimSpace(fields[len(fields)-1]))
	switch {
	case c.claim != nil:
		return c.fail("this connection already has a measurement")
	case len(fields) != 3 || fields[0] == "" || fields[1] == "" || err != nil || priority < 0 || priority > 9:
		return c.fail("expected a station id, a center id and a priority of 0 to 9")
	}
	asking := &claim{function: function, center: fields[1], priority: priority, ended: make(chan struct{})}
	holder := &claim{function: "FIXFQ", center: c.HeldBy, priority: c.HeldPriority}
	if c.HeldBy == "" || priority > c.HeldPriority {
		holder = c.receiver.contest(asking, false)
	}
	if holder != nil {
		c.result(holder.refusal(), busy)
		return true
	}
	c.claim = asking
	c.result("SUCCESSED;CID:;PRI:;FUNC:", "ready")
	return true
}

func (c *client) start(ctx context.Context, line, arguments string) bool {
	if c.claim == nil || c.running != nil {
		return c.fail("PARAM must follow a function line")
	}
	t, err := c.newTask(c.claim.function, nil, line, arguments)
	if err != nil {
		return c.fail(err.Error())
	}
	if holder := c.receiver.contest(c.claim, true); holder != nil {
		c.result(holder.refusal(), busy)
		return true
	}
	c.running = &run{main: t}
	c.result("SUCCESSED", "started")
	c.introduce(t, true)
	if c.Position != nil {
		c.send(typePosition, c.position())
	}
	held := c.claim
	c.background.Go(func() { c.awaitPreemption(held) })
	c.resume(ctx)
	return true
}

func (c *client) introduce(t *task, report bool) {
	if report {
		c.sendText(typeDeviceParameters, t.report)
	}
	c.send(typeDescription, c.description(t))
}

func (c *client) awaitPreemption(held *claim) {
	if <-held.ended; held.by == nil {
		return
	}
	if !c.Quirks.SilentPreemption {
		_ = c.conn.SetWriteDeadline(time.Now().Add(farewellTimeout))
		c.result(held.by.refusal(), "pre-empted")
	}
	_ = c.conn.Close()
}

func (c *client) stop() {
	if c.running != nil {
		c.receiver.release(c.claim)
		c.pause()
	}
	c.claim, c.running = nil, nil
}

// change carries out a command between two measurements of a running function.
func (c *client) change(ctx context.Context, command func() bool) bool {
	if c.running == nil || strings.HasSuffix(c.claim.function, "SCAN") {
		return c.fail("this needs a running measurement that is not a scan")
	}
	c.pause()
	defer c.resume(ctx)
	return command()
}

func (c *client) alter(line, arguments string) bool {
	t, err := c.newTask(c.claim.function, c.running.main.given, line, arguments)
	if err != nil {
		return c.fail(err.Error())
	}
	c.running.main = t
	c.result("SUCCESSED", "altered")
	c.introduce(t, c.Quirks.AlterReports)
	return true
}

func (c *client) switchAudio(state string) bool {
	if state = strings.ToUpper(strings.TrimSpace(state)); state != "ON" && state != "OFF" {
		return c.fail("expected ON or OFF")
	}
	c.running.audio, c.running.audioUntil = state == "ON", time.Time{}
	c.result("SUCCESSED", "audio "+state)
	return true
}

func (c *client) channel(line, arguments string) bool {
	name, rest, _ := strings.Cut(arguments, ":")
	verb, parameters, _ := strings.Cut(rest, ":")
	verb = strings.ToUpper(strings.TrimSpace(verb))
	r, failure := c.running, name+":FAILURE"
	at := slices.IndexFunc(r.channels, func(t *task) bool { return t.name == name })
	id := widebandID + 1
	for slices.ContainsFunc(r.channels, func(t *task) bool { return int(t.id) == id }) {
		id++
	}
	switch {
	case verb == "STOP" && at >= 0:
		r.channels = slices.Delete(r.channels, at, at+1)
		c.result(name+":SUCCESSED", "stopped")
		return true
	case !r.main.isWideband():
		return c.failAs(failure, "channels need WB_FQ or WB_DF")
	case verb != "START" || at >= 0 || name == "" || len(c.encode(name)) > 255 || id > 255:
		return c.failAs(failure, "expected START with a new name, or STOP with a running one")
	}
	t, err := c.newTask(channelFunction, nil, line, parameters)
	if err != nil {
		return c.failAs(failure, err.Error())
	}
	if hz := t.frequencies[0]; hz < r.main.hz["startfreq"] || hz > r.main.hz["stopfreq"] {
		return c.failAs(failure, "the frequency is outside the band")
	}
	t.id, t.name = byte(id), name
	r.channels = append(r.channels, t)
	c.result(name+":SUCCESSED", "started")
	c.introduce(t, true)
	return true
}
