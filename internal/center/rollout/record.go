package rollout

import (
	"crypto/rand"
	"fmt"
	"strconv"
	"strings"
	"time"

	"rfgate/agent/config"
	"rfgate/internal/api"
	"rfgate/internal/center/fleet"
)

const (
	// maxReasonRunes has room for a screen of mistakes.
	maxReasonRunes = 2000
	// maxLostRevisions is above the pushes that a restored backup may lack, and keeps a station from using up the numbers.
	maxLostRevisions = 10_000
)

// newPushID begins with the time, by which a center that was restored can place a push of which it has no record.
func newPushID(at time.Time) string { return fmt.Sprintf("%d-%s", at.UnixNano(), rand.Text()) }

func timeOf(pushID string) int64 {
	digits, _, _ := strings.Cut(pushID, "-")
	nanoseconds, _ := strconv.ParseInt(digits, 10, 64)
	return nanoseconds
}

// record stores what a station says, if that is news.
func (r *Rollouts) record(poll api.ConfigPoll) error {
	var news bool
	var affected []string
	err := r.fleet.Configs(func(t *fleet.ConfigTx) error {
		news, affected = hear(t, poll)
		return nil
	})
	if err == nil && news && poll.Push != "" && poll.State != api.ConfigPending {
		r.log.Info("a station has answered a push", "station", poll.Station, "revision", poll.Revision, "state", poll.State)
	}
	r.ring(affected)
	return err
}

// hear returns whether a poll was news, and the stations that it affects.
func hear(t *fleet.ConfigTx, poll api.ConfigPoll) (news bool, affected []string) {
	was := t.Standing(poll.Station)
	d, known := t.Delivery(poll.Station, poll.Revision)
	if known = known && d.Push == poll.Push; poll.Push == "" {
		poll.ConfigState = api.ConfigState{}
	} else if known && poll.Reason != "" {
		poll.Reason = config.Scrub(poll.Reason, t.Text(d.Text))
	}
	poll.Reason = fmt.Sprintf("%.*s", maxReasonRunes, poll.Reason)
	// The poll that a station gave up at the end of its trial may arrive after the next.
	overtaken := poll.Push == was.Said.Push && poll.State == api.ConfigPending && was.Said.State != api.ConfigPending
	if poll == was.Said || overtaken || poll.Push == "" && was.Said.Push == "" {
		return false, nil
	}

	now := was
	now.Said, now.UnknownPush = poll, poll.Push != "" && !known
	switch {
	case poll.Running == 0 || known && isGood(poll.State):
		now.UnknownText = false
	case now.UnknownPush:
		now.UnknownText = was.UnknownText || isGood(poll.State) || poll.Running != was.Good
	}
	if now.UnknownPush && poll.Push != was.Said.Push {
		supersede(t, poll.Station, timeOf(poll.Push), "the station has a later push, of which the center has no record")
		if last := t.LastRevision(); poll.Revision > last && poll.Revision-last < maxLostRevisions {
			t.UseRevision(poll.Revision)
		}
	}
	if known && d.Revision >= was.Good {
		if now.Reached = max(was.Reached, d.Revision); isGood(poll.State) {
			now.Good = d.Revision
		} else if poll.State == api.ConfigRejected && poll.Running != 0 && !now.UnknownText {
			now.Good = poll.Running // one that was untried may be rejected long after
		}
		if poll.State != api.ConfigPending && (poll.State != d.State || poll.Reason != d.Reason) {
			d.State, d.Reason, d.At = poll.State, poll.Reason, time.Now().UTC()
			t.SetDelivery(poll.Station, d)
			affected = judge(t, poll.Station, d)
		}
	}
	t.SetStanding(poll.Station, now)
	return true, affected
}

// judge opens or stops a push by one station's outcome, and returns its stations if it did. Once a
// station has tried all of a push, a rejection is the other station's own matter, and stops nothing.
func judge(t *fleet.ConfigTx, station string, d fleet.Delivery) []string {
	gate := t.Gate(d.Revision)
	switch {
	case gate.Proved || gate.StoppedBy != "" || gate.Open && d.State == api.ConfigUntried:
		return nil
	case isGood(d.State):
		gate.Open, gate.Proved = true, d.State == api.ConfigApplied
	default:
		gate.StoppedBy = station
	}
	t.SetGate(d.Revision, gate)
	push, _ := t.Push(d.Revision)
	return push.Stations
}

// supersede calls off the pushes from before a time that are on their way to a station.
func supersede(t *fleet.ConfigTx, station string, before int64, reason string) {
	var waiting []fleet.Delivery
	reached := t.Standing(station).Reached
	for d := range t.Deliveries(station) {
		if d.Revision < reached {
			break
		} else if d.State == api.ConfigPending && timeOf(d.Push) < before && t.Gate(d.Revision).StoppedBy == "" {
			waiting = append(waiting, d)
		}
	}
	for _, d := range waiting {
		d.State, d.Reason = api.ConfigSuperseded, reason
		t.SetDelivery(station, d)
	}
}
