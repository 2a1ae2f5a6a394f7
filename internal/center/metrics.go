package center

import (
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"rfgate/internal/api"
	"rfgate/internal/cli"
)

type metrics struct {
	registry                           *prometheus.Registry
	requests                           *prometheus.CounterVec
	framesStored, framesRefused, bytes prometheus.Counter
	storeSeconds                       prometheus.Histogram
}

func newMetrics(c *Center) metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), fleetCollector{c})
	with := promauto.With(registry)
	counter := func(name, help string) prometheus.Counter {
		return with.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	with.NewGauge(prometheus.GaugeOpts{Name: "rfcenter_build_info", Help: "Always 1.", ConstLabels: prometheus.Labels{"version": cli.Version}}).Set(1)
	with.NewGaugeFunc(prometheus.GaugeOpts{Name: "rfcenter_store_up", Help: "1 if the store answers and takes frames."}, func() float64 {
		if c.storeIsUp() {
			return 1
		}
		return 0
	})
	return metrics{
		registry:      registry,
		requests:      with.NewCounterVec(prometheus.CounterOpts{Name: "rfcenter_requests_total", Help: "Requests answered."}, []string{"route", "status"}),
		framesStored:  counter("rfcenter_frames_stored_total", "Frames stored, with any that were sent again."),
		framesRefused: counter("rfcenter_frames_refused_total", "Frames that can never be stored."),
		bytes:         counter("rfcenter_batch_bytes_total", "Bytes of the batches that were stored."),
		storeSeconds:  with.NewHistogram(prometheus.HistogramOpts{Name: "rfcenter_store_write_seconds", Help: "How long a batch took to store."}),
	}
}

func (m metrics) noteBatch(receipt api.Receipt, bytes int64, took time.Duration) {
	m.framesStored.Add(float64(receipt.Stored))
	m.framesRefused.Add(float64(len(receipt.Refused)))
	m.bytes.Add(float64(bytes))
	m.storeSeconds.Observe(took.Seconds())
}

func (c *Center) serveMetrics(w http.ResponseWriter, r *http.Request) (any, error) {
	promhttp.HandlerFor(c.metrics.registry, promhttp.HandlerOpts{}).ServeHTTP(w, r)
	return nil, nil
}

func stationMetric(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("rfcenter_station_"+name, help, append([]string{"station"}, labels...), nil)
}

var (
	lastSeenMetric = stationMetric("last_seen_timestamp_seconds", "When the station was last in touch.")
	problemMetric  = stationMetric("problem", "1 for each named problem that the station has.", "problem")
	queuedMetric   = stationMetric("queued_frames", "Frames in the station's queue.")
	droppedMetric  = stationMetric("dropped_frames_total", "Frames that the station has lost.")
	fullInMetric   = stationMetric("queue_full_in_seconds", "How long the queue lasts if nothing is delivered.")
	offsetMetric   = stationMetric("clock_offset_seconds", "How far the station's system clock is ahead.")
)

// fleetCollector shows stations through the center, since Prometheus cannot reach them behind NAT.
type fleetCollector struct{ *Center }

func (fleetCollector) Describe(chan<- *prometheus.Desc) {}

func (c fleetCollector) Collect(out chan<- prometheus.Metric) {
	stations, err := c.fleet.Stations("")
	var all []api.StationHealth
	if err == nil {
		all, err = c.healthOf(stations, time.Now())
	}
	if err != nil {
		out <- prometheus.NewInvalidMetric(lastSeenMetric, err)
	}
	for _, h := range all {
		if h.Health == api.HealthUnused {
			continue
		}
		gauge := func(metric *prometheus.Desc, value float64, labels ...string) {
			out <- prometheus.MustNewConstMetric(metric, prometheus.GaugeValue, value, append([]string{h.Station}, labels...)...)
		}
		gauge(lastSeenMetric, float64(h.LastSeen.Unix()))
		named := map[string]bool{}
		for _, p := range h.Problems {
			if !named[p.Name] {
				named[p.Name] = true
				gauge(problemMetric, 1, p.Name)
			}
		}
		if h.FullInSeconds != nil {
			gauge(fullInMetric, *h.FullInSeconds)
		}
		if h.Report != nil {
			gauge(queuedMetric, float64(h.Report.Queue.Queued))
			gauge(offsetMetric, h.Report.Clock.SystemOffsetMillis/1000)
			out <- prometheus.MustNewConstMetric(droppedMetric, prometheus.CounterValue, float64(h.Report.Queue.Dropped), h.Station)
		}
	}
}
