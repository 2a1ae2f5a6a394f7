package eb200sim

import (
	"fmt"
	"math"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"
)

// fault is an entry of the error queue.
type fault string

const (
	noFault      fault = ""
	undefined    fault = `-113,"Undefined header`
	badParameter fault = `-224,"Illegal parameter value`
	outOfRange   fault = `-222,"Data out of range`
	conflict     fault = `-221,"Settings conflict`
	systemError  fault = `-310,"System error`
	notInstalled fault = `1,"Device dependent error;Not installed`

	maxQueuedFaults = 16
	// maxDFChannels is where a DF bandwidth begins to conflict with the span.
	maxDFChannels = 4000
	// maxScanPoints bounds the simulator's work for one sweep.
	maxScanPoints = 4_000_001
)

// client is one SCPI connection, with its own error queue.
type client struct {
	address netip.Addr
	faults  []string
}

// execute runs a line, and returns its answers. A failed query just has none.
func (s *Server) execute(c *client, line string) (answers []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for command := range strings.SplitSeq(line, ";") {
		if command = strings.TrimSpace(command); command == "" {
			continue
		}
		header, argument, _ := strings.Cut(strings.TrimPrefix(command, ":"), " ")
		header, argument = strings.ToUpper(header), strings.TrimSpace(argument)
		var answer string
		var f fault
		if name, isQuery := strings.CutSuffix(header, "?"); isQuery {
			answer, f = s.query(c, name, argument)
		} else {
			f = s.command(c, header, argument)
		}
		if f != noFault && len(c.faults) < maxQueuedFaults {
			c.faults = append(c.faults, fmt.Sprintf(`%s;%s"`, f, command)) // inner quotes are not doubled
		} else if answer != "" {
			answers = append(answers, answer)
		}
	}
	return answers
}

func (s *Server) query(c *client, name, argument string) (string, fault) {
	switch name {
	case "*IDN":
		return fmt.Sprintf("ROHDE&SCHWARZ,%s,SIMULATED,%s", s.model.name, s.model.firmware), noFault
	case "*OPT":
		return s.model.options, noFault
	case "*ESR":
		events := s.events
		s.events = 0
		return strconv.Itoa(events), noFault
	case "*OPC":
		return "1", noFault
	case "SYST:ERR":
		if len(c.faults) == 0 {
			return `0,"No error"`, noFault
		}
		oldest := c.faults[0]
		c.faults = c.faults[1:]
		return oldest, noFault
	case "SENS:FUNC":
		return `"` + strings.Join(s.functions, `","`) + `"`, noFault
	case "MEM:CONT":
		return s.readMemory(argument)
	case "TRAC:UDP", "TRAC:TCP":
		return s.listSlots(name == "TRAC:TCP", argument)
	case "SYST:GPS:DATA":
		return s.gps()
	}
	if setting := s.settings[name]; setting == nil {
		return "", undefined
	} else if setting.value == "INF" {
		return "9.9E37", noFault
	}
	return s.value(name), noFault
}

func (s *Server) command(c *client, header, argument string) fault {
	switch header {
	case "*CLS":
		c.faults, s.events = nil, 0
	case "ABOR":
		s.scanning = false
		s.epoch++
	case "INIT":
		return s.startScan()
	case "SENS:FUNC:ON", "SENS:FUNC:OFF":
		name := strings.Trim(argument, `"`)
		if name != "VOLT:AC" && name != "FREQ:OFFS" && (name != "FSTR" || !s.has("FS")) {
			return notInstalled
		}
		on := header == "SENS:FUNC:ON"
		s.functions = slices.DeleteFunc(s.functions, func(f string) bool { return f == name || on && s.value("SENS:FUNC:CONC") == "0" })
		if on {
			s.functions = append(s.functions, name)
		}
	case "MEM:CONT", "MEM:CLE":
		return s.writeMemory(header == "MEM:CLE", strings.Split(strings.ToUpper(argument), ","))
	default:
		if verb, ok := strings.CutPrefix(header, "TRAC:UDP:"); ok {
			return s.changeSlot(c, false, verb, argument)
		} else if verb, ok := strings.CutPrefix(header, "TRAC:TCP:"); ok && s.model.generation >= rack {
			return s.changeSlot(c, true, verb, argument)
		}
		return s.set(header, strings.ToUpper(argument))
	}
	return noFault
}

func (s *Server) has(option string) bool {
	return slices.Contains(strings.Split(s.model.options, ","), option)
}

func (s *Server) value(name string) string {
	if setting := s.settings[name]; setting != nil {
		return setting.value
	}
	return ""
}

func (s *Server) number(name string) float64 {
	number, _ := strconv.ParseFloat(s.value(name), 64) // a word counts as 0
	return number
}

func format(number float64) string { return strconv.FormatFloat(number, 'f', -1, 64) }

func (t *setting) parse(text string) (string, fault) {
	if slices.Contains(t.words, text) {
		return text, noFault
	}
	if word := map[string]string{"ON": "1", "OFF": "0", "FIX": "CW", "FFM": "CW"}[text]; slices.Contains(t.words, word) {
		return word, noFault
	}
	number, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil || t.high == 0:
		return "", badParameter
	case !(number >= t.low && number <= t.high):
		return "", outOfRange
	case t.steps != nil:
		i, _ := slices.BinarySearch(t.steps, math.Floor(number))
		number = t.steps[i]
	case t.high >= 1e9:
		number = math.Round(number)
	}
	return format(number), noFault
}

func (s *Server) set(name, text string) fault {
	setting := s.settings[name]
	if setting == nil {
		return undefined
	}
	value, f := setting.parse(text)
	if f != noFault || slices.Contains(s.Stuck, name) {
		return f
	}
	old := setting.value
	if setting.value = value; s.conflicts(name) {
		setting.value = old
		return conflict
	}
	if name == "FREQ:MODE" {
		s.scanning = false
	} else if name == "FREQ" && s.settings["FREQ:DEM"] != nil {
		s.settings["FREQ:DEM"].value = value
	}
	s.epoch++
	return noFault
}

// conflicts reports whether a setting's new value clashes with the others.
func (s *Server) conflicts(name string) bool {
	if prefix, _, isRange := strings.Cut(name, ":STAR"); isRange || strings.HasSuffix(name, ":STOP") {
		prefix = strings.TrimSuffix(prefix, ":STOP")
		return s.scanning || s.number(prefix+":STAR") > s.number(prefix+":STOP")
	}
	switch name {
	case "SWE:STEP", "PSC:STEP":
		return s.scanning
	case "BAND", "DEM":
		return s.number("BAND") > 9e3 && slices.Contains([]string{"USB", "LSB", "CW"}, s.value("DEM"))
	case "MEAS:APPL", "FREQ:MODE":
		return s.value("MEAS:APPL") == "DF" && s.value("FREQ:MODE") == "PSC"
	case "FREQ:SPAN", "BAND:DF:RES":
		return s.value("BAND:DF:RES:AUTO") == "0" && s.number("FREQ:SPAN") > maxDFChannels*s.number("BAND:DF:RES")
	}
	return false
}

func (s *Server) startScan() fault {
	mode := s.value("FREQ:MODE")
	if mode == "CW" {
		return noFault
	}
	if mode == "MSC" {
		s.scanning = len(s.activeMemories()) > 0
	} else {
		start, stop, step := s.scanRange()
		s.scanning = (stop-start)/step < maxScanPoints && (mode != "DSC" || stop-start >= 20e3)
	}
	if s.cycles = 0; !s.scanning {
		return conflict
	}
	return noFault
}

func (s *Server) scanRange() (startHz, stopHz, stepHz float64) {
	switch s.value("FREQ:MODE") {
	case "PSC":
		if stepHz = s.number("PSC:STEP"); stepHz == 8333 {
			stepHz = 25e3 / 3
		}
		return s.number("FREQ:PSC:STAR"), s.number("FREQ:PSC:STOP"), stepHz
	case "DSC":
		return s.number("FREQ:DSC:STAR"), s.number("FREQ:DSC:STOP"), s.number("BAND") / 2
	}
	return s.number("FREQ:STAR"), s.number("FREQ:STOP"), s.number("SWE:STEP")
}

func (s *Server) memoryNumber(name string) (int, bool) {
	number, err := strconv.Atoi(strings.TrimPrefix(strings.ToUpper(name), "MEM"))
	return number, err == nil && number >= 0 && number < s.model.memories
}

func (s *Server) readMemory(name string) (string, fault) {
	number, ok := s.memoryNumber(name)
	if !ok {
		return "", outOfRange
	}
	f := slices.Clone(s.memories[number])
	if f == nil {
		return "0,0,FM,150,#14(@0),0,0,0,0,0", noFault
	}
	f[4] = fmt.Sprintf("#1%d%s", len(f[4]), f[4])
	return strings.Join(f, ","), noFault
}

func (s *Server) writeMemory(erase bool, f []string) fault {
	number, ok := s.memoryNumber(f[0])
	f = f[1:]
	switch {
	case !ok:
		return outOfRange
	case s.scanning && s.value("FREQ:MODE") == "MSC":
		return conflict
	case erase:
		count := 1
		if len(f) > 0 && f[0] == "MAX" {
			count = s.model.memories
		} else if len(f) > 0 {
			count, _ = strconv.Atoi(f[0])
		}
		for i := range min(count, s.model.memories) {
			delete(s.memories, number+i)
		}
		return noFault
	case len(f) != 10 || !strings.HasPrefix(f[4], "(@"):
		return badParameter
	}
	for i, like := range map[int]string{0: "FREQ", 2: "DEM", 3: "BAND", 9: "OUTP:SQU"} {
		var bad fault
		if f[i], bad = s.settings[like].parse(f[i]); bad != noFault {
			return bad
		}
	}
	s.memories[number] = f
	return noFault
}

func (s *Server) gps() (string, fault) {
	if !s.has("GPS") {
		return "", notInstalled
	}
	angle := func(degrees float64, hemispheres string) string {
		if degrees < 0 {
			degrees, hemispheres = -degrees, hemispheres[1:]
		}
		whole, part := math.Modf(degrees)
		minutes, part := math.Modf(part * 60)
		return fmt.Sprintf("%c,%.0f,%.0f,%.3f", hemispheres[0], whole, minutes, part*60)
	}
	now := time.Now().UTC()
	return fmt.Sprintf("GPS,%s,%d,90,9,%s,%s,%s,0.0,0.0,0.0,500", s.value("SYST:GPS:DATA:AUTO"), now.Unix(),
		angle(s.latitude, "NS"), angle(s.longitude, "EW"), now.Format("2006,1,2,15,4,5")), noFault
}
