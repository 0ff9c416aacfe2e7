package api

import (
	"fmt"
	"io"
	"net/http"
	"time"

	vm "github.com/VictoriaMetrics/metrics"

	"github.com/pier/pier/internal/pi/worker"
	"github.com/pier/pier/internal/session"
)

// Without this global, no metric would state its type.
func init() { vm.ExposeMetadata(true) }

var secondsBuckets = vm.ExponentialBuckets(0.00025, 4, 9)

// metrics are written in Prometheus's text format. Its own client would bring in
// protobuf, which is a tenth of the binary and slows the start of every command.
type metrics struct {
	*vm.Set
	streams *vm.Gauge
}

func newMetrics(sessions *session.Manager, pool *worker.Pool) *metrics {
	set := vm.NewSet()
	set.RegisterMetricsWriter(func(w io.Writer) {
		s, p := sessions.Stats(), pool.Stats()
		vm.WriteGaugeUint64(w, "pier_sessions_open", uint64(s.Open))
		vm.WriteGaugeUint64(w, "pier_sessions_running", uint64(s.Running))
		vm.WriteGaugeUint64(w, "pier_workers_busy", uint64(p.Busy))
		vm.WriteGaugeUint64(w, "pier_workers_idle", uint64(p.Idle))
		vm.WriteGaugeUint64(w, "pier_workers_awaited", uint64(p.Waiting))
		vm.WriteCounterUint64(w, "pier_worker_starts_total", uint64(p.Starts))
		vm.WriteGoMetrics(w)
		vm.WriteProcMetrics(w)
		vm.WriteFDMetrics(w)
	})
	return &metrics{set, set.NewGauge("pier_streams_open", nil)}
}

func (m *metrics) answered(route string, status int, took time.Duration) {
	m.GetOrCreateCounter(fmt.Sprintf(`pier_http_requests_total{route=%q,status="%d"}`, route, status)).Inc()
	m.GetOrCreatePrometheusHistogramExt(fmt.Sprintf(`pier_http_request_seconds{route=%q}`, route), secondsBuckets).Update(took.Seconds())
}

func (a *API) serveMetrics(w http.ResponseWriter, _ *http.Request) error {
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	a.metrics.WritePrometheus(w)
	return nil
}

// observed counts, times and logs a route's requests. It records no query or
// body, which hold what people write.
func (a *API) observed(rt route, next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		start := time.Now()
		o := &observer{ResponseWriter: w, answered: func(status int) {
			took := time.Since(start)
			a.metrics.answered(rt.id, status, took)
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
