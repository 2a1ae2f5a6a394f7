package analyser

import (
	"math"

	"rfgate/drivers"
	"rfgate/internal/frame"
)

// maxParts keeps even an axis with a segment for each part within a frame's settings.
const maxParts = 8192

// part is one sweep of the instrument. All parts of a task have the same span and
// points, so an automatic bandwidth is the same in each. The last is moved back
// to end at the task's stop, and the points that it repeats are dropped.
type part struct {
	startHz, stopHz float64
	repeated        int
	// state is what the instrument reported when it was first set to this part.
	state state
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// plan cuts a task into sweeps of the given number of points.
func plan(task drivers.Task, points int) []part {
	total := int(gridPoints(task))
	if total == 0 {
		return []part{{startHz: task.StartHz, stopHz: task.StopHz}}
	}
	at := func(point int) float64 { return task.StartHz + float64(point)*task.StepHz }
	if total <= points {
		return []part{{startHz: task.StartHz, stopHz: at(total - 1)}}
	}
	parts := make([]part, ceilDiv(total, points))
	for i := range parts {
		first := min(i*points, total-points)
		parts[i] = part{startHz: at(first), stopHz: at(first + points - 1), repeated: i*points - first}
	}
	return parts
}

// extend adds a segment to an axis, as more points of the last one if it lies on the same grid.
func extend(axis []frame.Segment, next frame.Segment) []frame.Segment {
	if len(axis) == 0 {
		return append(axis, next)
	}
	// Instruments report frequencies to a millihertz at best.
	const sameHz = 1e-3
	last := &axis[len(axis)-1]
	joined := frame.Segment{StartHz: last.StartHz, StepHz: last.StepHz, Points: last.Points + next.Points}
	if math.Abs(last.StopHz()+last.StepHz-next.StartHz) > sameHz || math.Abs(joined.StopHz()-next.StopHz()) > sameHz {
		return append(axis, next)
	}
	*last = joined
	return axis
}
