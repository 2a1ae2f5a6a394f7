package center

import (
	"math"
	"net/url"
	"strings"
	"testing"

	"rfgate/internal/query"
)

func FuzzArea(f *testing.F) {
	f.Add("30.66,104.06", "50km", "30,103,31.5,105")
	f.Add("-33.9， 151.2", "800 M", "-90,170,90,-170")
	f.Add("0,0", "1e308km", "")
	f.Add("NaN,0", "infm", "1,2,3")
	f.Fuzz(func(t *testing.T, near, within, box string) {
		q := &question{values: url.Values{"near": {near}, "within": {within}, "box": {box}}}
		area := q.area()
		if q.err != nil {
			return
		}
		given := func(text string) bool { return strings.TrimSpace(text) != "" }
		onEarth := func(north, east float64) bool { return math.Abs(north) <= 90 && math.Abs(east) <= 180 }
		if p := area.Near; given(near) != (p != nil) || p != nil && !onEarth(p.Latitude, p.Longitude) {
			t.Errorf("near %q is %v", near, p)
		}
		if m := area.WithinMetres; given(within) != (m > 0) || !query.Number(m).Known() || m > 0 && area.Near == nil {
			t.Errorf("within %q is %v m", within, m)
		}
		if b := area.Box; given(box) != (b != nil) || b != nil && (!onEarth(b.South, b.West) || !onEarth(b.North, b.East) || b.South > b.North) {
			t.Errorf("box %q is %v", box, b)
		}
	})
}
