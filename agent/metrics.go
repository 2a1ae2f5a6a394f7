package agent

import (
	"encoding/json"
	"net/http"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"rfgate/internal/api"
)

// serveMonitoring adds the health endpoint and the metrics, which tell no more than the status does.
func (a *agent) serveMonitoring(mux *http.ServeMux) {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), statusCollector{a})
	mux.Handle("GET "+api.MetricsPath, promhttp.HandlerFor(registry, promhttp.HandlerOpts{DisableCompression: true}))
	mux.HandleFunc("GET "+api.HealthPath, func(w http.ResponseWriter, _ *http.Request) {
		problems := reportOf(a.status()).Problems
		w.Header().Set("Content-Type", "application/json")
		health := api.HealthOf(problems)
		if health == api.HealthCritical {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"health": health, "problems": problems})
	})
}

type statusCollector struct{ *agent }

// Describe says nothing, since receivers and problems come and go.
func (statusCollector) Describe(chan<- *prometheus.Desc) {}

func (a statusCollector) Collect(out chan<- prometheus.Metric) {
	s := a.status()
	// Labels come as names and values in turn.
	add := func(kind prometheus.ValueType, name, help string, value float64, labels ...string) {
		var names, values []string
		for pair := range slices.Chunk(labels, 2) {
			names, values = append(names, pair[0]), append(values, pair[1])
		}
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("rfgate_"+name, help, names, nil), kind, value, values...)
	}
	const counter, gauge = prometheus.CounterValue, prometheus.GaugeValue
	add(gauge, "build_info", "Always 1.", 1, "version", s.Version, "station", s.Station)
	add(counter, "accepted_frames_total", "Frames synced to the queue.", float64(s.Accepted))
	add(counter, "delivered_frames_total", "Frames that the store has.", float64(s.Delivered))
	add(counter, "dropped_frames_total", "Frames lost.", float64(s.Dropped))
	add(gauge, "queued_frames", "Frames that wait for delivery.", float64(s.Queued))
	add(gauge, "queue_bytes", "The queue's files.", float64(s.DiskBytes))
	add(gauge, "queue_room_bytes", "What more fits before the oldest frames are dropped.", float64(s.RoomBytes))
	add(gauge, "clock_offset_seconds", "How far the system clock is ahead.", s.Clock.SystemOffsetMillis/1000)
	add(gauge, "clock_uncertainty_seconds", "The bound on the error of synced times.", s.Clock.UncertaintyMillis/1000)
	named := map[string]bool{}
	for _, p := range s.Problems {
		if !named[p.Name] {
			named[p.Name] = true
			add(gauge, "problem", "1 for each named problem that the station has.", 1, "problem", p.Name)
		}
	}
	for _, r := range s.Receivers {
		add(counter, "skipped_bytes_total", "Bytes from a receiver that made no sense.", float64(r.SkippedBytes), "receiver", r.Name)
		for _, t := range r.Tasks {
			add(counter, "measurements_total", "What a task has measured.", float64(t.Measurements), "receiver", r.Name, "task", t.Name)
		}
	}
}
