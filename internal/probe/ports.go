package probe

import (
	"path/filepath"

	"go.bug.st/serial/enumerator"
)

// stableNames is where Linux names USB ports by their device, which outlasts a replug.
const stableNames = "/dev/serial/by-id"

// Ports lists the serial ports, and by their names any that outlast a replug.
func Ports() (ports []*enumerator.PortDetails, stable map[string]string, err error) {
	stable = map[string]string{}
	links, _ := filepath.Glob(filepath.Join(stableNames, "*"))
	for _, link := range links {
		if device, err := filepath.EvalSymlinks(link); err == nil {
			stable[device] = link
		}
	}
	ports, err = enumerator.GetDetailedPortsList()
	return ports, stable, err
}
