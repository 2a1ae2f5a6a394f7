package eb200sim

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// freeSlots is how many destinations each kind of stream has beside the default one.
const freeSlots = 3

var (
	tagNumbers = map[string]uint16{"FSC": 101, "MSC": 201, "DSC": 301, "AUD": 401, "IFP": 501, "CW": 801, "PSC": 1201, "DFP": 1401}
	flagBits   = map[string]uint32{
		"VOLT:AC": bitLevel, "FREQ:OFFS": bitOffset, "FSTR": bitStrength, "DFL": bitDFLevel, "AZIM": bitAzimuth, "DFQ": bitQuality,
		"CHAN": bitChannel, "FREQ:RX": bitLow, "FREQ:HIGH:RX": bitHigh, "SWAP": bitSwap, "OPT": bitHeader, "IFPAN1": bitPanorama,
	}
)

type slot struct {
	tcp      bool
	to       netip.AddrPort
	tags     []string
	flags    uint32
	sequence uint32
	// mute marks a destination that is neither the client that registered it nor loopback.
	mute bool
}

func (s *Server) slotsOf(tcp bool) []*slot {
	return slices.DeleteFunc(slices.Clone(s.slots), func(t *slot) bool { return t.tcp != tcp })
}

func (s *Server) listSlots(tcp bool, argument string) (string, fault) {
	lines := []string{"DEF", "001", "002", "003"}
	for i, t := range s.slotsOf(tcp) {
		lines[i+1] += fmt.Sprintf(` "%s", %d, %s`, t.to.Addr(), t.to.Port(), strings.Join(t.tags, ", "))
	}
	if argument == "" {
		return strings.Join(lines, "\n"), noFault
	}
	number, err := strconv.Atoi(argument)
	if err != nil || number < 0 || number >= len(lines) {
		return "", outOfRange
	}
	return lines[number], noFault
}

func (s *Server) changeSlot(c *client, tcp bool, verb, argument string) fault {
	f := strings.Split(strings.NewReplacer(`"`, "", " ", "").Replace(strings.ToUpper(argument)), ",")
	if verb == "DEL" && f[0] == "ALL" {
		s.slots = s.slotsOf(!tcp)
		return noFault
	}
	if len(f) < 2 {
		return badParameter
	}
	host, hostErr := netip.ParseAddr(f[0])
	port, portErr := strconv.ParseUint(f[1], 10, 16)
	if hostErr != nil || portErr != nil {
		return badParameter
	}
	t := &slot{tcp: tcp, to: netip.AddrPortFrom(host, uint16(port)), mute: host != c.address && !host.IsLoopback()}
	i := slices.IndexFunc(s.slots, func(other *slot) bool { return other.tcp == tcp && other.to == t.to })
	switch {
	case verb == "DEL" && i < 0:
		return badParameter
	case verb == "DEL":
		s.slots = slices.Delete(s.slots, i, i+1) // one copy at a time
		return noFault
	case verb != "TAG:ON" && verb != "TAG:OFF" && verb != "FLAG:ON":
		return undefined
	case i >= 0 && (verb != "TAG:OFF" || s.model.generation != miniport): // which makes a copy instead
		t = s.slots[i]
	case len(s.slotsOf(tcp)) == freeSlots:
		return systemError
	default:
		if s.model.generation == current {
			t.flags = bitSwap
		}
		s.slots = append(s.slots, t)
	}
	for _, name := range f[2:] {
		switch {
		case verb == "FLAG:ON" && s.knowsFlag(flagBits[name]):
			t.flags |= flagBits[name]
		case verb == "FLAG:ON" || tagNumbers[name] == 0:
			return badParameter
		case name == "IFP" && s.model.generation == miniport && !s.has("SU"):
			return notInstalled
		default:
			if t.tags = slices.DeleteFunc(t.tags, func(tag string) bool { return tag == name }); verb == "TAG:ON" {
				t.tags = append(t.tags, name)
			}
		}
	}
	return noFault
}

func (s *Server) knowsFlag(bit uint32) bool {
	return bit != 0 && (bit != bitPanorama || s.model.generation == current) && (bit != bitHigh || s.model.generation != miniport)
}
