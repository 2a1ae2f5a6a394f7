package api

import (
	"cmp"
	"slices"
)

// The grades of a station's health, worst first.
const (
	// HealthCritical means that measurements are being lost, or that nothing is known.
	HealthCritical = "critical"
	HealthWarning  = "warning"
	HealthOK       = "ok"
	// HealthUnused is a station that has not joined, or was revoked.
	HealthUnused = "unused"
)

// gradeOf has the problems that are more, or less, than a warning.
var gradeOf = map[string]string{
	"station_silent": HealthCritical, "receiver_unreachable": HealthCritical, "receiver_silent": HealthCritical,
	"task_refused": HealthCritical, "disk_failing": HealthCritical, "queue_full": HealthCritical,
	"receiver_held": HealthOK,
}

// CompareHealth sorts the worst first.
func CompareHealth(a, b string) int {
	grades := []string{HealthCritical, HealthWarning, HealthOK, HealthUnused}
	return slices.Index(grades, a) - slices.Index(grades, b)
}

// HealthOf is the grade of the worst problem.
func HealthOf(problems []Problem) string {
	worst := HealthOK
	for _, p := range problems {
		if grade := cmp.Or(gradeOf[p.Name], HealthWarning); CompareHealth(grade, worst) < 0 {
			worst = grade
		}
	}
	return worst
}
