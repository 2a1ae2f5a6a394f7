package rmtp

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/encoding/simplifiedchinese"

	"rfgate/drivers"
	"rfgate/internal/frame"
)

const (
	maxPriority = 9
	// maxHz is the top of the radio spectrum.
	maxHz = 3e12
	// hzTolerance forgives the rounding in a product such as 88.0125 * 1e6.
	hzTolerance = 1e-3
	// anonymousStation has the 8 characters of an id, and is no real station's.
	anonymousStation = "rfgate01"
)

// function is what differs from one RMTP function to the next.
type function struct {
	// parameters adds those of the function's own.
	parameters func(*parameters, drivers.Task)
	newDecoder func(drivers.Emit, *slog.Logger) decoder
}

var functions = map[frame.Function]function{
	frame.FrequencyScan: {parameters: scanParameters, newDecoder: newScanDecoder},
}

// request is a task in RMTP's words.
type request struct {
	function
	functionLine, parameterLine string
}

func newRequest(task drivers.Task) (request, error) {
	f, known := functions[task.Function]
	if !known {
		return request{}, fmt.Errorf("the RMTP driver does not run the function %q; use %s", task.Function, frame.FrequencyScan)
	}
	if task.Priority < 0 || task.Priority > maxPriority {
		return request{}, fmt.Errorf("RMTP has no priority %d; use 0 to %d", task.Priority, maxPriority)
	}
	var p parameters
	// First, because some servers read it only if a comma follows.
	p.choice("polarization", task.Polarization, polarizations)
	f.parameters(&p, task)
	if p.err != nil {
		return request{}, p.err
	}
	station := cmp.Or(task.Station, anonymousStation)
	center := cmp.Or(task.Center, centerOf(station))
	return request{
		function: f,
		// RMTP has no quoting. Percent escapes keep any id one ASCII field, and two ids distinct.
		functionLine:  fmt.Sprintf("RMTP:%s:%s:%s:%d", task.Function, url.QueryEscape(station), url.QueryEscape(center), task.Priority),
		parameterLine: "RMTP:PARAM:" + strings.Join(p.pairs, ","),
	}, nil
}

var standardID = regexp.MustCompile(`^\d{8}$`)

// centerOf gives a station's own control center. A station with a free-form id
// asks in its own name, since 00000000 would claim to be the national center.
func centerOf(station string) string {
	if standardID.MatchString(station) {
		return station[:6] + "00"
	}
	return station
}

// word pairs rfgate's name for a choice with RMTP's.
type word struct{ ours, theirs string }

// Where one of ours has several spellings, the first is sent.
var (
	detectors     = []word{{"peak", "peak"}, {"average", "avg"}, {"rms", "rms"}, {"sample", "fast"}, {"quasi-peak", "qbk"}, {"peak", "peek"}}
	polarizations = []word{{"horizontal", "horizontal"}, {"vertical", "vertical"}, {"circular", "circle"}}
)

// parameters builds a PARAM line and keeps the first mistake. Zero values are left out.
type parameters struct {
	pairs []string
	err   error
}

func (p *parameters) fail(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf(format, args...)
	}
}

func (p *parameters) choice(key, value string, words []word) {
	if value == "" {
		return
	}
	var choices []string
	for _, w := range words {
		if w.ours == value {
			p.pairs = append(p.pairs, key+"="+w.theirs)
			return
		}
		if !slices.Contains(choices, w.ours) {
			choices = append(choices, w.ours)
		}
	}
	p.fail("RMTP has no %s %q; use one of %s", key, value, strings.Join(choices, ", "))
}

// frequency writes hz in the one unit that RMTP gives the key, since some servers ignore the suffix.
func (p *parameters) frequency(key string, hz float64, unit frequencyUnit) {
	whole := math.Round(hz)
	switch {
	case hz == 0:
	case !(whole >= 1 && whole <= maxHz):
		p.fail("%s is %g Hz; use 1 Hz to %g GHz", key, hz, maxHz/1e9)
	case math.Abs(hz-whole) > hzTolerance:
		p.fail("%s is %.3f Hz, and RMTP counts whole hertz; use %.0f Hz", key, hz, whole)
	default:
		// With at most 13 digits, the shortest decimal of the quotient is the exact one.
		p.pairs = append(p.pairs, key+"="+strconv.FormatFloat(whole/unit.hz, 'f', -1, 64)+unit.name)
	}
}

type frequencyUnit struct {
	name string
	hz   float64
}

var (
	kilohertz = frequencyUnit{"kHz", 1e3}
	megahertz = frequencyUnit{"MHz", 1e6}
)

// login is empty for a server that wants none.
type login struct {
	line     string
	password *regexp.Regexp
}

func newLogin(user, password string) (login, error) {
	switch {
	case user == "" && password == "":
		return login{}, nil
	case user == "":
		return login{}, errors.New("there is a password but no user; add the user, or remove the password")
	case strings.ContainsFunc(user+password, func(r rune) bool { return r == ',' || unicode.IsControl(r) }):
		return login{}, errors.New("RMTP cannot carry a comma or a control character in a user or password; change it on the server")
	}
	line, err := simplifiedchinese.GBK.NewEncoder().String("RMTP:VERIF:METHOD=01,USER=" + user + ",PASSWD=" + password)
	if err != nil {
		return login{}, errors.New("the user or password has a character that GBK lacks; change it on the server")
	}
	l := login{line: line}
	if password != "" {
		// Some servers echo a line in upper case.
		l.password = regexp.MustCompile("(?i)" + regexp.QuoteMeta(password))
	}
	return l, nil
}

// maxQuotedRunes keeps a server's words to a line of the log.
const maxQuotedRunes = 200

// quote makes a server's words fit for an error or the log.
func (l login) quote(text string) string {
	if l.password != nil {
		text = l.password.ReplaceAllLiteralString(text, "***")
	}
	return fmt.Sprintf("%.*q", maxQuotedRunes, text)
}
