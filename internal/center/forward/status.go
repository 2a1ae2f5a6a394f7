package forward

import (
	"cmp"
	"fmt"
	"slices"

	"rfgate/internal/api"
	"rfgate/uplink"
)

// Status returns the state of each link, by name.
func (ls *Links) Status() (all []api.Link) {
	for _, l := range ls.all() {
		all = append(all, l.status())
	}
	slices.SortFunc(all, func(a, b api.Link) int { return cmp.Compare(a.Name, b.Name) })
	return all
}

func (l *link) status() api.Link {
	l.mu.Lock()
	s, resendErr := l.state, l.resendErr
	l.mu.Unlock()
	queue, delivery := l.queue.Stats(), l.uplink.Status()
	status := api.Link{
		Name: s.Name, Direction: api.LinkTo, Stations: s.Stations, Raw: s.Raw, State: "ok",
		Queued: queue.Queued + queue.InMemory, QueueBytes: queue.DiskBytes, LastDelivery: delivery.LastDelivery,
	}
	if s.Resend != nil {
		status.State = "resending"
	}
	problem := func(name, detail, remedy string) {
		status.State, status.Problems = "failing", append(status.Problems, api.Problem{Name: name, Detail: detail, Remedy: remedy})
	}
	if credential, err := uplink.LoadCredential(l.dir); err == nil && len(credential.Addresses) > 0 {
		status.URL = "https://" + credential.Addresses[0]
	}
	resend := fmt.Sprintf("rfcenter center resend %q", s.Name)
	if delivery.Error != "" {
		problem("cannot_deliver", delivery.Error, "Frames wait in the queue. Check the network and the other center; if that has moved, or revoked this one, join again with a new code and the same name.")
	}
	if queue.DiskError != "" {
		problem("queue_disk", queue.DiskError, "Free or mend this center's disk. Until then it acknowledges nothing that this link sends, and stations keep those frames.")
	} else if queue.NearlyFull && queue.Queued > 0 {
		problem("queue_nearly_full", fmt.Sprintf("%d MB are left before the oldest frames are dropped from the queue", queue.RoomBytes/1e6),
			"Mend the link, free the disk, or raise --max-queue with \"rfcenter center set\". This center's store keeps the frames.")
	}
	if m, found := s.Missed[missedDropped]; found {
		status.Missed += m.Frames
		problem(missedDropped, m.String(), "This center's store has them until they expire. Run: "+resend)
	}
	if m, found := s.Missed[missedRefused]; found {
		status.Missed += m.Frames
		problem(missedRefused, m.String(), "Have the other center's admin add the stations with \"rfcenter center allow\", or leave them out with \"rfcenter center set\". Then run: "+resend)
	}
	if resendErr != nil && s.Resend != nil {
		problem("resend_stalled", resendErr.Error(), "It goes on by itself once this center's store and disk work.")
	}
	return status
}
