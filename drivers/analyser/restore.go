package analyser

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// plainValue keeps a reply, or a state file, from smuggling in a further command.
var plainValue = regexp.MustCompile(`^[\w+.,/ -]{1,64}$`)

func headerOf(command string) string {
	header, _, _ := strings.Cut(strings.TrimSpace(command), " ")
	return strings.TrimSuffix(header, "?")
}

func valueOf(command string) string {
	_, value, _ := strings.Cut(strings.TrimSpace(command), " ")
	return strings.TrimSpace(value)
}

// command gives what sets a header to its value in s, or nothing.
func (s state) command(header string) []string {
	if value := s[header+"?"]; header != "" && plainValue.MatchString(value) {
		return []string{header + " " + value}
	}
	return nil
}

// coupling is a value that the instrument chooses for itself while auto is on. Setting the value turns auto off.
type coupling struct{ value, auto string }

func (p *Profile) attenuation() coupling {
	return coupling{p.Headers.Attenuation, p.Headers.AttenuationAuto}
}

func (p *Profile) couplings() []coupling {
	h := &p.Headers
	return []coupling{{h.Detector, h.DetectorAuto}, {h.RBW, h.RBWAuto}, p.attenuation(), {h.SweepTime, h.SweepTimeAuto}}
}

// commands lead from now back to found.
func (c coupling) commands(found, now state) []string {
	switch {
	case found[c.value+"?"] == now[c.value+"?"] && found[c.auto+"?"] == now[c.auto+"?"]:
		return nil
	case found.on(c.auto):
		return found.command(c.auto)
	}
	return slices.Concat(found.command(c.auto), found.command(c.value))
}

// drifts reports whether a value may change with no one setting it.
func (p *Profile) drifts(header string, s state) bool {
	return header == p.Headers.SweepTime || slices.ContainsFunc(p.couplings(), func(c coupling) bool { return c.value == header && s.on(c.auto) })
}

// plainHeaders are those of the settings that we change, other than the mode, the range and the couplings.
func (p *Profile) plainHeaders() []string {
	headers := []string{p.Headers.Unit, p.Headers.Points}
	for _, command := range slices.Concat(p.Setup, p.Try) {
		if valueOf(command) != "" {
			headers = append(headers, headerOf(command))
		}
	}
	for _, name := range detectorNames {
		headers = append(headers, slices.Sorted(maps.Keys(p.DetectorSettings[name]))...)
	}
	return headers
}

// restoring gives the commands that lead from now back to found. What others depend on comes first.
func (p *Profile) restoring(found, now state) (commands []string) {
	h := &p.Headers
	// The start comes twice, since some instruments refuse one above the old stop.
	for _, header := range append(p.plainHeaders(), h.Start, h.Stop, h.Start) {
		if found[header+"?"] != now[header+"?"] {
			commands = append(commands, found.command(header)...)
		}
	}
	for _, c := range p.couplings() {
		if c.value != h.SweepTime || now[c.auto+"?"] != "" { // else we never changed it
			commands = append(commands, c.commands(found, now)...)
		}
	}
	return append(commands, found.command(h.Continuous)...)
}

// inMode reports whether the instrument is a spectrum analyser just now, as far as it says.
func (p *Profile) inMode(s state) bool {
	query := headerOf(p.Mode) + "?"
	return s[query] == "" || s.gives(query, valueOf(p.Mode))
}

// modeCommand leads back to the mode in found, if that was another.
func (p *Profile) modeCommand(found state) string {
	header := headerOf(p.Mode)
	command := found.command(header)
	switch {
	case p.inMode(found) || command == nil:
		return ""
	case strings.ContainsAny(p.Mode, `"'`):
		return header + ` "` + found[header+"?"] + `"`
	}
	return command[0]
}
