package center

import (
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"rfgate/internal/api"
)

// senderLossShown is how long another center's loss is a problem here, where its resend cannot be seen.
const senderLossShown = 24 * time.Hour

func (c *Center) allLinks() ([]api.Link, error) {
	links := c.links.Status()
	senders, err := c.fleet.Centers()
	for _, s := range senders {
		l := api.Link{Name: s.Name, Direction: api.LinkFrom, Stations: s.Stations, State: "ok", LastDelivery: c.senders.lastSeen(s.Name)}
		switch {
		case !s.Revoked.IsZero():
			l.State = "revoked"
		case s.Joined.IsZero():
			l.State = "not_joined"
		case time.Since(s.LossAt) < senderLossShown:
			l.State, l.Problems = "failing", []api.Problem{{
				Name: "frames_dropped", Detail: s.Loss, Remedy: "Its queue dropped them. Have its admin run \"rfcenter center resend\"; this notice stays for a day.",
			}}
		}
		links = append(links, l)
	}
	return links, err
}

func (c *Center) listLinks(w http.ResponseWriter, r *http.Request) (any, error) {
	q := c.newQuestion(w, r)
	return list(w, r, q, "This center has no links to others.", func(l *listing) error {
		links, err := c.allLinks()
		return addAll(l, links, err, func(link api.Link) []cell {
			var names []string
			for _, p := range link.Problems {
				names = append(names, p.Name)
				l.note("%s %s: %s: %s. %s", link.Direction, link.Name, p.Name, p.Detail, p.Remedy)
			}
			var sends, queued, missed any = "", "", ""
			if link.Direction == api.LinkTo {
				sends, queued, missed = map[bool]string{false: "statistics", true: "all"}[link.Raw], link.Queued, link.Missed
			}
			return []cell{
				{"direction", "LINK", link.Direction}, {"name", "CENTER", link.Name}, {"state", "STATE", link.State},
				{"stations", "STATIONS", strings.Join(link.Stations, ",")}, {"sends", "SENDS", sends}, {"queued", "QUEUED", queued}, {"missed", "MISSED", missed},
				{"last_delivery", "LAST DELIVERY", link.LastDelivery.In(q.zone)}, {"url", "URL", link.URL}, {"problems", "PROBLEMS", strings.Join(names, ",")},
			}
		})
	})
}

func linkMetric(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("rfcenter_link_"+name, help, append([]string{"center", "direction"}, labels...), nil)
}

var (
	linkDeliveryMetric = linkMetric("last_delivery_timestamp_seconds", "When the link last carried a batch.")
	linkProblemMetric  = linkMetric("problem", "1 for each named problem that the link has.", "problem")
	linkQueuedMetric   = linkMetric("queued_frames", "Frames in the link's queue.")
	linkBytesMetric    = linkMetric("queue_bytes", "Size of the link's queue on disk.")
	linkMissedMetric   = linkMetric("missed_frames", "Frames that were dropped or refused, and have not been resent.")
)

type linkCollector struct{ *Center }

func (linkCollector) Describe(chan<- *prometheus.Desc) {}

func (c linkCollector) Collect(out chan<- prometheus.Metric) {
	links, err := c.allLinks()
	if err != nil {
		out <- prometheus.NewInvalidMetric(linkProblemMetric, err)
	}
	for _, l := range links {
		gauge := func(metric *prometheus.Desc, value float64, labels ...string) {
			out <- prometheus.MustNewConstMetric(metric, prometheus.GaugeValue, value, append([]string{l.Name, l.Direction}, labels...)...)
		}
		if !l.LastDelivery.IsZero() {
			gauge(linkDeliveryMetric, float64(l.LastDelivery.Unix()))
		}
		for _, p := range l.Problems {
			gauge(linkProblemMetric, 1, p.Name)
		}
		if l.Direction == api.LinkTo {
			gauge(linkQueuedMetric, float64(l.Queued))
			gauge(linkBytesMetric, float64(l.QueueBytes))
			gauge(linkMissedMetric, float64(l.Missed))
		}
	}
}
