package metrics

import (
	"seckill/internal/batch"
	"seckill/internal/problem"
)

// The series that alerts watch start at zero: Prometheus sees no rise in one that is born at 1.
func init() {
	Admissions.WithLabelValues(string(problem.Unavailable))
	for _, mode := range []batch.Mode{batch.Saga, batch.TCC} {
		Compensations.WithLabelValues(string(mode), "refused")
		Compensations.WithLabelValues(string(mode), "interrupted")
	}
}
