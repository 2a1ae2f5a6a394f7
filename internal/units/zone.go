package units

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // Windows and small systems have no zones of their own
)

var zoneOffset = regexp.MustCompile(`^(?:UTC|GMT)? ?([+-])(\d{1,2})(?::?([0-5]\d))?$`)

// ParseZone reads an IANA name, or a fixed offset such as +08:00 or UTC+8. No name is UTC.
func ParseZone(name string) (*time.Location, error) {
	name = strings.TrimSpace(name)
	if strings.EqualFold(name, "utc") {
		return time.UTC, nil
	}
	if match := zoneOffset.FindStringSubmatch(strings.ToUpper(name)); match != nil {
		hours, _ := strconv.Atoi(match[2])
		minutes, _ := strconv.Atoi(match[3]) // none is 0
		if seconds := hours*3600 + minutes*60; hours <= 14 {
			if match[1] == "-" {
				seconds = -seconds
			}
			return time.FixedZone(fmt.Sprintf("%s%02d:%02d", match[1], hours, minutes), seconds), nil
		}
	}
	zone, err := time.LoadLocation(name)
	if err != nil || name == "Local" { // which would be some host's, not the user's
		return nil, fmt.Errorf("%q is not a time zone; give an IANA name, such as Asia/Shanghai or UTC, or an offset such as +08:00", name)
	}
	return zone, nil
}
