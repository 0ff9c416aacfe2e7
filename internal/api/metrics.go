package api

import (
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/pier/pier/internal/session"
	"github.com/pier/pier/internal/worker"
)

type metrics struct {
	handler  http.Handler
	requests *prometheus.CounterVec
	seconds  *prometheus.HistogramVec
	streams  prometheus.Gauge
}

func newMetrics(sessions *session.Manager, pool *worker.Pool) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(registry)
	gauge := func(name, help string, read func() int) {
		with.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return float64(read()) })
	}
	gauge("pier_sessions_open", "Sessions that this node holds in memory.", func() int { return sessions.Stats().Open })
	gauge("pier_sessions_running", "Sessions that are at work on this node.", func() int { return sessions.Stats().Running })
	gauge("pier_workers_busy", "pi processes that a session holds.", func() int { return pool.Stats().Busy })
	gauge("pier_workers_idle", "pi processes that wait for a session.", func() int { return pool.Stats().Idle })
	gauge("pier_workers_awaited", "Runs that wait for a pi process.", func() int { return pool.Stats().Waiting })
	with.NewCounterFunc(prometheus.CounterOpts{Name: "pier_worker_starts_total", Help: "pi processes started."},
		func() float64 { return float64(pool.Stats().Starts) })
	return &metrics{
		handler: promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
		requests: with.NewCounterVec(prometheus.CounterOpts{
			Name: "pier_http_requests_total", Help: "Requests answered.",
		}, []string{"route", "status"}),
		seconds: with.NewHistogramVec(prometheus.HistogramOpts{
			Name: "pier_http_request_seconds", Help: "Time until a reply begins.", Buckets: prometheus.ExponentialBuckets(0.00025, 4, 9),
		}, []string{"route"}),
		streams: with.NewGauge(prometheus.GaugeOpts{Name: "pier_streams_open", Help: "Event streams that are open."}),
	}
}

func (a *API) serveMetrics(w http.ResponseWriter, r *http.Request) error {
	a.metrics.handler.ServeHTTP(w, r)
	return nil
}

// observed counts, times and logs a route's requests. It records no query or
// body, which hold what people write.
func (a *API) observed(rt route, next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		start := time.Now()
		o := &observer{ResponseWriter: w, answered: func(status int) {
			took := time.Since(start)
			a.metrics.requests.WithLabelValues(rt.id, strconv.Itoa(status)).Inc()
			a.metrics.seconds.WithLabelValues(rt.id).Observe(took.Seconds())
			a.Log.Debug("request", "route", rt.id, "session", r.PathValue("id"), "status", status, "took", took)
		}}
		next(o, r)
	}
}

// observer reports a reply as it begins, so that a stream counts while it lasts.
type observer struct {
	http.ResponseWriter
	answered func(status int) // nil once called
}

func (o *observer) begin(status int) {
	if answered := o.answered; answered != nil {
		o.answered = nil
		answered(status)
	}
}

func (o *observer) WriteHeader(status int) {
	o.begin(status)
	o.ResponseWriter.WriteHeader(status)
}

func (o *observer) Write(data []byte) (int, error) {
	o.begin(http.StatusOK)
	return o.ResponseWriter.Write(data)
}

func (o *observer) Unwrap() http.ResponseWriter { return o.ResponseWriter }
