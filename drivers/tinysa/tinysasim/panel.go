package tinysasim

import (
	"fmt"
	"strconv"
)

// panel is the instrument's settings.
type panel struct {
	version, rbwUsage string
	topHz             int64
	filtersKHz        []float64

	start, stop, points, zero int64
	paused, generator         bool
	// askedKHz is 0 while the bandwidth is automatic.
	askedKHz, rbwKHz float64
	fixedAttenuation bool
	attenuation      int64
}

func newPanel(ultra bool) *panel {
	p := &panel{
		version: "tinySA_v1.4-simulated", rbwUsage: "2..600", topHz: 350e6, points: 290, zero: 128,
		filtersKHz: []float64{3, 10, 30, 100, 300, 600},
	}
	if ultra {
		p = &panel{
			version: "tinySA4_v1.4-simulated\r\nHW Version:V0.4.5.1 ", rbwUsage: "0.2..850", topHz: 5340e6, points: 450, zero: 174,
			filtersKHz: []float64{0.2, 1, 3, 10, 30, 100, 300, 600, 850},
		}
	}
	p.stop = p.topHz
	p.sweepDisplay()
	return p
}

// integer reads as the firmware does: what is no number is 0.
func integer(text string) int64 {
	value, _ := strconv.ParseInt(text, 10, 48)
	return value
}

// chooseRBW takes the narrowest filter that is wide enough.
func (p *panel) chooseRBW(stepHz int64) {
	wanted := p.askedKHz
	if wanted == 0 {
		wanted = 2 * float64(stepHz) / 1000
	}
	for _, p.rbwKHz = range p.filtersKHz {
		if p.rbwKHz >= wanted {
			return
		}
	}
}

func (p *panel) sweepDisplay() { p.chooseRBW((p.stop - p.start) / (p.points - 1)) }

func (p *panel) run(words []string) string {
	if len(words) == 0 {
		return ""
	}
	if !p.paused {
		p.sweepDisplay()
		if !p.fixedAttenuation {
			p.attenuation = 0 // only the display's own sweep adapts it
		}
	}
	args := words[1:]
	asking := len(args) == 0 || args[0] == "?"
	switch words[0] {
	case "version":
		return p.version + "\r\n"
	case "pause", "resume":
		p.paused = words[0] == "pause"
	case "status":
		if p.paused {
			return "Paused\r\n"
		}
		return "Resumed\r\n"
	case "mode":
		p.generator = !asking && args[len(args)-1] == "output"
	case "level":
		if asking && p.generator {
			return "usage: level -76..-6\r\n"
		}
	case "zero":
		if asking {
			return fmt.Sprintf("usage: zero {level}\r\n%ddBm\r\n", p.zero)
		}
		p.zero = integer(args[0])
	case "sweep":
		if asking {
			return fmt.Sprintf("%d %d %d\r\n", p.start, p.stop, p.points)
		}
		p.start = min(integer(args[0]), p.topHz)
		if len(args) > 1 {
			p.stop = min(integer(args[1]), p.topHz)
		}
		p.stop = max(p.start, p.stop)
	case "rbw":
		if asking || !p.setRBW(args[0]) {
			shown := fmt.Sprintf("%gkHz", p.rbwKHz)
			if p.rbwKHz <= 1 {
				shown = fmt.Sprintf("%.0fHz", p.rbwKHz*1000)
			}
			return "usage: rbw " + p.rbwUsage + "|auto\r\n" + shown + "\r\n"
		}
	case "attenuate":
		if asking {
			return fmt.Sprintf("usage: attenuate 0..31|auto\r\n%4d\r\n", p.attenuation)
		}
		p.setAttenuation(args[0])
	default:
		return words[0] + "?\r\n"
	}
	return ""
}

func (p *panel) setRBW(text string) bool {
	kHz, _ := strconv.ParseFloat(text, 64)
	if text != "auto" && !(kHz >= 0.2 && kHz <= p.filtersKHz[len(p.filtersKHz)-1]) {
		return false
	}
	p.askedKHz = kHz
	p.sweepDisplay()
	return true
}

// setAttenuation ignores what is already so, and starts the automatic one from a safe 30 dB.
func (p *panel) setAttenuation(text string) {
	switch db := min(max(integer(text), 0), 31); {
	case text == "auto" && p.fixedAttenuation:
		p.attenuation, p.fixedAttenuation = 30, false
	case text != "auto" && db != p.attenuation:
		p.attenuation, p.fixedAttenuation = db, true
	}
}
