package server

import (
	"net/http"
	"strconv"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

type metrics struct {
	handler http.Handler
	latency *prometheus.HistogramVec
}

func newMetrics() *metrics {
	latency := prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "claimdesk_http_request_duration_seconds", Help: "How long answers take, by route and status.",
		Buckets: prometheus.ExponentialBuckets(0.0005, 4, 9),
	}, []string{"route", "status"})
	registry := prometheus.NewRegistry()
	registry.MustRegister(latency, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return &metrics{handler: promhttp.HandlerFor(registry, promhttp.HandlerOpts{}), latency: latency}
}

// observe labels by route pattern, so that no name or id reaches the metrics.
func (m *metrics) observe(c *gin.Context) {
	start := time.Now()
	c.Next()
	route := "none"
	if c.FullPath() != "" {
		route = c.Request.Method + " " + c.FullPath()
	}
	m.latency.WithLabelValues(route, strconv.Itoa(c.Writer.Status())).Observe(time.Since(start).Seconds())
}
