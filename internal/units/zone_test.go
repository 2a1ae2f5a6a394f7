package units_test

import (
	"testing"
	"time"

	"rfgate/internal/units"
)

func TestZonesAreNamesOrOffsets(t *testing.T) {
	noon := time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)
	for name, want := range map[string]string{
		"": "12:00", "utc": "12:00", "Asia/Shanghai": "20:00", "+08:00": "20:00", "utc+8": "20:00", "GMT-0330": "08:30",
		"Local": "", "+15:00": "", "+08:60": "", "Beijing": "",
	} {
		got := ""
		if zone, err := units.ParseZone(name); err == nil {
			got = noon.In(zone).Format("15:04")
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", name, got, want)
		}
	}
}
