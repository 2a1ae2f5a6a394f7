package rmtp

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding/simplifiedchinese"

	"rfgate/drivers"
)

// decodeText reads a server's text. RMTP names no encoding: most servers use GBK, and some UTF-8.
func decodeText(raw []byte) string {
	if !utf8.Valid(raw) {
		raw, _ = simplifiedchinese.GBK.NewDecoder().Bytes(raw) // replaces what it cannot read
	}
	return trim(string(raw))
}

func trim(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return r == 0 || unicode.IsSpace(r) })
}

// canonical drops the letter case and stray spaces in which servers' keywords differ.
func canonical(text string) string { return strings.ToUpper(strings.Join(strings.Fields(text), "")) }

// The statuses of a result.
const (
	statusSuccess = "SUCCESSED"
	statusWarning = "WARNING"
	statusRefuse  = "REFUSE"
	statusFailure = "FAILURE"
)

// result is the answer to a command. Its status is empty if the text is no result.
type result struct {
	status, info string
	// channel is the name in the answer to a WBCIF command.
	channel string
	// Who has a busy receiver, if the server says.
	holder, priority, running string
}

func parseResult(text string) (r result) {
	for text != "" {
		field, rest, _ := strings.Cut(text, ";")
		key, value, _ := strings.Cut(field, ":")
		switch canonical(key) {
		case "RESULT":
			if channel, status, named := strings.Cut(value, ":"); named {
				r.channel, value = trim(channel), status
			}
			r.status = canonical(value)
		case "CID":
			r.holder = trim(value)
		case "PRI":
			r.priority = trim(value)
		case "FUNC":
			r.running = trim(value)
		case "INFO": // comes last, and may hold semicolons
			_, info, _ := strings.Cut(text, ":")
			r.info = trim(info)
			return r
		}
		text = rest
	}
	return r
}

// Some servers' device parameters are the command line, echoed.
var echoedCommand = regexp.MustCompile(`(?i)^(RMTP\s*:\s*)?(PARAM|ALTER|WBCIF\s*:[^:]*:\s*START)\s*:`)

// setupOf interprets the pairs of a type 7 packet. What it cannot goes into Other.
func setupOf(reported map[string]string) (setup drivers.Setup) {
	for key, value := range reported {
		understood := true
		if items := slices.Compact(strings.Split(value, ";")); len(items) == 1 {
			value = items[0] // MSCAN lists a value for each frequency
		}
		switch key {
		case "device":
			setup.Device = value
		case "antenna":
			setup.Antenna = value
		case "detector":
			setup.Detector, understood = ourWord(value, detectors)
		case "polarization":
			setup.Polarization, understood = ourWord(value, polarizations)
		case "demodmode":
			if understood = !strings.Contains(value, ";"); understood {
				setup.Demodulation = strings.ToUpper(value)
			}
		case "ifbw":
			setup.IFBWHz, understood = parseHz(value, kilohertz)
		case "rbw":
			setup.RBWHz, understood = parseHz(value, kilohertz)
		case "startfreq", "stopfreq", "step", "frequency", "span": // the description header has the last word
		case "passwd": // is never stored
		default:
			understood = false
		}
		if !understood {
			if setup.Other == nil {
				setup.Other = map[string]string{}
			}
			setup.Other[key] = value
		}
	}
	return setup
}

// pairStart finds each key, so that a comma within a device's name stays in it.
var pairStart = regexp.MustCompile(`(?:^|,)([^,=]+)=`)

// parsePairs reads the text of a type 7 packet.
func parsePairs(text string) map[string]string {
	text = echoedCommand.ReplaceAllString(text, "")
	pairs := map[string]string{}
	end := len(text)
	for _, at := range slices.Backward(pairStart.FindAllStringSubmatchIndex(text, -1)) {
		key, value := strings.ToLower(trim(text[at[2]:at[3]])), trim(strings.TrimRight(text[at[1]:end], ", "))
		if key != "" && value != "" {
			pairs[key] = value
		}
		end = at[0]
	}
	return pairs
}

func ourWord(theirs string, words []word) (string, bool) {
	for _, w := range words {
		if strings.EqualFold(w.theirs, theirs) {
			return w.ours, true
		}
	}
	return "", false
}

var (
	frequencyText = regexp.MustCompile(`^(\d*\.?\d+)([KMG]?HZ)?$`)
	hzPerUnit     = map[string]float64{"HZ": 1, "KHZ": 1e3, "MHZ": 1e6, "GHZ": 1e9}
)

// parseHz reads a frequency, which is in the key's usual unit unless it names another.
func parseHz(text string, usual frequencyUnit) (float64, bool) {
	match := frequencyText.FindStringSubmatch(canonical(text))
	if match == nil {
		return 0, false
	}
	scale, named := hzPerUnit[match[2]]
	if !named {
		scale = usual.hz
	}
	number, err := strconv.ParseFloat(match[1], 64)
	if err != nil || number*scale > maxHz {
		return 0, false
	}
	// Rounded to millihertz, so that 8.333 kHz is 8333 Hz and not a hair less.
	return math.Round(number*scale*1e3) / 1e3, true
}
