package eb200

import (
	"context"
	"fmt"
	"io"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"rfgate/drivers"
)

const (
	// listedSlots is how many stream destinations the smallest receivers hold.
	listedSlots = 4
	// errorNoFreeSlot is the receiver's "system error", given when they are all taken.
	errorNoFreeSlot = -310
)

// slot is a destination of the stream, as registered with the receiver.
type slot struct {
	Transport string `json:"transport"`
	Host      string `json:"host"`
	Port      int    `json:"port"`
}

func (s slot) command(verb string, arguments ...string) string {
	destination := fmt.Sprintf(`TRAC:%s:%s "%s",%d`, strings.ToUpper(s.Transport), verb, s.Host, s.Port)
	return strings.Join(append([]string{destination}, arguments...), ",")
}

// portIsFree reports whether no program on this host has the slot's port.
func (s slot) portIsFree() bool {
	var socket io.Closer
	var err error
	if address := ":" + strconv.Itoa(s.Port); s.Transport == tcp {
		socket, err = net.Listen(tcp, address)
	} else {
		socket, err = net.ListenPacket(udp, address)
	}
	return err == nil && socket.Close() == nil
}

var listedSlot = regexp.MustCompile(`"([0-9A-Fa-f.:]{1,45})" *, *(\d{1,5})\b`)

func parseSlot(transport, reply string) (slot, bool) {
	match := listedSlot.FindStringSubmatch(reply)
	if match == nil {
		return slot{}, false
	}
	port, _ := strconv.Atoi(match[2])
	return slot{Transport: transport, Host: match[1], Port: port}, true
}

// slots asks for each by its number, since the whole list is a reply of several lines.
func (in *instrument) slots(ctx context.Context, transport string) ([]slot, error) {
	var queries []string
	for number := range listedSlots {
		queries = append(queries, fmt.Sprintf("TRAC:%s? %d", strings.ToUpper(transport), number))
	}
	answers, err := in.ask(ctx, queries...)
	var used []slot
	for _, answer := range answers {
		if s, ok := parseSlot(transport, answer); ok {
			used = append(used, s)
		}
	}
	return used, err
}

// unregister frees a slot, and the copies of it that an EB200 may have made.
func (in *instrument) unregister(ctx context.Context, s slot) error {
	for range listedSlots {
		if _, err := in.Set(ctx, s.command("DEL")); err != nil { // a complaint means that it is already gone
			return err
		}
		if used, err := in.slots(ctx, s.Transport); err != nil || !slices.Contains(used, s) {
			return err
		}
	}
	return nil
}

// register asks for the plan's data. Each flag has its own command, as one unknown flag would spoil the rest.
func (in *instrument) register(ctx context.Context, s slot, p *plan) error {
	commands := []string{s.command("TAG:ON", p.tags...)}
	for _, flag := range p.flags {
		commands = append(commands, s.command("FLAG:ON", strconv.Quote(flag)))
	}
	for _, command := range commands {
		if err := in.changeSlot(ctx, s, command); err != nil {
			return err
		}
	}
	for _, flag := range p.optionalFlags {
		if _, err := in.Set(ctx, s.command("FLAG:ON", strconv.Quote(flag))); err != nil {
			return err
		}
	}
	return nil
}

func (in *instrument) changeSlot(ctx context.Context, s slot, command string) error {
	complaints, err := in.Set(ctx, command)
	switch {
	case len(complaints) == 0:
		return err
	case complaints[0].Code == errorNoFreeSlot:
		return in.noFreeSlot(ctx, s.Transport)
	}
	return fmt.Errorf("%w: the receiver answers %s with %w; check model", drivers.ErrRefused, command, complaints)
}

func (in *instrument) noFreeSlot(ctx context.Context, transport string) error {
	used, err := in.slots(ctx, transport)
	if err != nil {
		return err
	}
	users := make([]string, len(used))
	for i, s := range used {
		users[i] = net.JoinHostPort(s.Host, strconv.Itoa(s.Port))
	}
	return fmt.Errorf(`%w: others have all the receiver's stream slots %v; close one of those programs, or free a dead one's slot with TRAC:%s:DEL "HOST",PORT`,
		drivers.ErrBusy, users, strings.ToUpper(transport))
}

// freeOldSlots frees the slots of earlier runs and sockets. One whose port another
// program here has taken since may now be that program's, so it waits.
func (r *receiver) freeOldSlots(ctx context.Context) error {
	var kept []slot
	for _, s := range r.journal.Slots {
		if r.stream != nil && s == r.stream.slot || !s.portIsFree() {
			kept = append(kept, s)
		} else if err := r.unregister(ctx, s); err != nil {
			return err
		}
	}
	if len(kept) == len(r.journal.Slots) {
		return nil
	}
	r.journal.Slots = kept
	r.journal.note()
	return nil
}

// stopStream frees our slot, and keeps the socket for the next task.
func (r *receiver) stopStream(ctx context.Context) error {
	if r.stream == nil || !r.registered {
		return nil
	}
	r.stream.pause()
	err := r.unregister(ctx, r.stream.slot)
	r.registered = err != nil
	return err
}

// closeStream leaves a slot that is still registered in the journal.
func (r *receiver) closeStream() {
	if r.stream == nil {
		return
	}
	ours, registered := r.stream.slot, r.registered
	r.stream.close()
	if r.stream, r.registered = nil, false; registered {
		return
	}
	r.journal.Slots = slices.DeleteFunc(r.journal.Slots, func(s slot) bool { return s == ours })
	r.journal.note()
}

func (r *receiver) startStream(ctx context.Context, p *plan) (err error) {
	if r.stream != nil && !r.stream.pause() {
		r.closeStream()
	}
	if r.stream == nil {
		if r.stream, err = openStream(ctx, r.address, p.transport, r.endpoint.Trace, r.endpoint.Skipped); err != nil {
			return err
		}
		r.journal.Slots = append(r.journal.Slots, r.stream.slot)
		r.journal.note()
	}
	r.registered = true
	if err := r.register(ctx, r.stream.slot, p); err != nil {
		return err
	}
	// What came so far lacks some of its arrays. Headers are asked for last, so that one with a header has them all.
	r.stream.wanted.Store(true)
	return r.changeSlot(ctx, r.stream.slot, r.stream.slot.command("FLAG:ON", `"OPT"`))
}
