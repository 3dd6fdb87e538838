package server

import (
	"context"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/claimdesk/claimdesk/portal/admit"
	"github.com/claimdesk/claimdesk/static"
)

const scrapeTimeout = 5 * time.Second

// observe returns the middleware that identifies, times and logs each call, and the handler of /metrics.
func (s *Server) observe() (gin.HandlerFunc, http.Handler) {
	latency := prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "claimdesk_http_request_duration_seconds", Help: "How long answers take, by route and status.",
		Buckets: prometheus.ExponentialBuckets(0.0005, 4, 9),
	}, []string{"route", "status"})
	registry := prometheus.NewRegistry()
	registry.MustRegister(latency, prometheus.CollectorFunc(s.collectHealth), collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return func(c *gin.Context) {
		start := time.Now()
		ctx, call := admit.Begin(c.Request.Context(), s.Limits)
		c.Request = c.Request.WithContext(ctx)
		c.Header("X-Request-Id", call.ID)
		c.Next()
		// The pattern stands for the address, so that no name, query or sign-in code reaches the metrics or the log.
		route, status, took := "none", c.Writer.Status(), time.Since(start)
		if c.FullPath() != "" {
			route = c.Request.Method + " " + c.FullPath()
		}
		latency.WithLabelValues(route, strconv.Itoa(status)).Observe(took.Seconds())
		if !isRoutine(c.FullPath()) {
			s.Log.LogAttrs(ctx, slog.LevelInfo, "answered", slog.String("route", route), slog.Int("status", status),
				slog.String("user", call.User), slog.Float64("seconds", took.Seconds()))
		}
	}, promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

func isRoutine(pattern string) bool {
	return pattern == "/healthz" || pattern == "/readyz" || pattern == "/metrics" || strings.HasPrefix(pattern, static.Prefix)
}

func (s *Server) collectHealth(metrics chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	report := func(kind prometheus.ValueType, name, help string, value float64) {
		metrics <- prometheus.MustNewConstMetric(prometheus.NewDesc("claimdesk_"+name, help, nil, nil), kind, value)
	}
	health, err := s.Portal.Health(ctx)
	report(prometheus.GaugeValue, "snapshot_age_seconds", "The time since the branch was last read.", health.SnapshotAge.Seconds())
	report(prometheus.CounterValue, "forge_errors_total", "Failed delivery steps of pull requests.", float64(health.ForgeErrors))
	report(prometheus.CounterValue, "git_errors_total", "Failed fetches and direct commits.", float64(health.GitErrors))
	if err != nil {
		s.Log.ErrorContext(ctx, "collect metrics", "error", err)
		return
	}
	report(prometheus.GaugeValue, "queue_length", "Approved requests that have not landed.", float64(health.Queued))
	report(prometheus.GaugeValue, "queue_age_seconds", "How long the oldest of those has waited.", health.QueueAge.Seconds())
}
