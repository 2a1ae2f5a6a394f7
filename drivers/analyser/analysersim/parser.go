package analysersim

import (
	"context"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

// command is a node of the instrument's tree. It may lack a way to be set or asked.
type command struct {
	header pattern
	// preset is the word that a choice gives its key at power-on.
	key    setting
	preset string
	set    func(in *instrument, argument string)
	ask    func(in *instrument, argument string) string
}

var mnemonic = regexp.MustCompile(`([A-Z]+)([a-z]+)`)

// pattern is compiled when it is first used, or every station would carry megabytes of them.
type pattern func() *regexp.Regexp

func (p pattern) MatchString(text string) bool { return p().MatchString(text) }

// header takes a header as manuals print it, with the short form in capitals and optional parts in brackets.
func header(form string) pattern {
	return sync.OnceValue(func() *regexp.Regexp {
		form = strings.NewReplacer("[", "(?:", "]", ")?", "*", `\*`).Replace(form)
		return regexp.MustCompile("(?i)^(?:" + mnemonic.ReplaceAllString(form, "${1}(?:${2})?") + ")$")
	})
}

// execute runs one line, and appends the replies to its queries.
func (in *instrument) execute(ctx context.Context, reply []byte, line string, remote bool) []byte {
	in.mu.Lock()
	defer in.mu.Unlock()
	var path string
	for unit := range strings.SplitSeq(line, ";") {
		name, argument := strings.TrimSpace(unit), ""
		if blank := strings.IndexFunc(name, unicode.IsSpace); blank >= 0 {
			name, argument = name[:blank], strings.TrimSpace(name[blank:])
		}
		if name == "" {
			continue
		}
		in.remote = remote
		// A header continues from the branch of the one before it. Common commands stand apart.
		if name[0] != '*' {
			if name[0] != ':' {
				name = path + ":" + name
			}
			path = name[:strings.LastIndexByte(name, ':')]
		}
		if waits := strings.EqualFold(name, "*OPC?") || strings.EqualFold(name, "*WAI"); waits && !in.hastyOPC && !in.awaitSweep(ctx) {
			return reply[:0]
		}
		if answer := in.run(name, argument); answer != "" {
			reply = append(append(reply, answer...), ';')
		}
	}
	if len(reply) > 0 {
		reply[len(reply)-1] = '\n'
	}
	return reply
}

// anyMode matches the headers that work outside the spectrum analyser mode.
var anyMode = regexp.MustCompile(`(?i)^(\*|:INST|:SYST|:@)`)

func (in *instrument) run(name, argument string) string {
	in.finishSweep()
	name, query := strings.CutSuffix(name, "?")
	if in.words[mode] != in.analyserMode && !anyMode.MatchString(name) {
		in.complain(-113, "Undefined header")
		return ""
	}
	for _, c := range in.commands {
		switch {
		case !c.header.MatchString(name):
		case query && c.ask != nil:
			return c.ask(in, argument)
		case !query && c.set != nil:
			c.set(in, argument)
			return ""
		}
	}
	in.complain(-113, "Undefined header")
	return ""
}

var (
	quantity    = regexp.MustCompile(`(?i)^([-+]?[\d.]+(?:e[-+]?\d+)?)\s*(|hz|khz|mhz|ghz)$`)
	multipliers = map[string]float64{"": 1, "hz": 1, "khz": 1e3, "mhz": 1e6, "ghz": 1e9}
	least, most = header("MINimum"), header("MAXimum")
)

// number reads an argument, and clamps it with a complaint.
func (in *instrument) number(argument string, lowest, highest float64) (value float64, ok bool) {
	switch {
	case least.MatchString(argument):
		return lowest, true
	case most.MatchString(argument):
		return highest, true
	}
	if match := quantity.FindStringSubmatch(argument); match != nil {
		if value, err := strconv.ParseFloat(match[1], 64); err == nil {
			value *= multipliers[strings.ToLower(match[2])]
			if value < lowest || value > highest {
				in.complain(-222, "Data out of range;value clipped to limit")
			}
			return math.Min(math.Max(value, lowest), highest), true
		}
	}
	in.complain(-104, "Data type error")
	return 0, false
}

// choice makes a command for a setting that takes one of some words. It is kept
// in its short form, and the first is the preset.
func choice(form string, key setting, words ...string) command {
	patterns := make([]pattern, len(words))
	for i, word := range words {
		patterns[i] = header(word)
		short, _, _ := strings.Cut(word, "|")
		words[i] = strings.TrimRightFunc(short, unicode.IsLower)
	}
	return command{
		header: header(form), key: key, preset: words[0],
		ask: func(in *instrument, _ string) string { return in.words[key] },
		set: func(in *instrument, argument string) {
			argument = strings.NewReplacer(" ", "", `"`, "", "'", "").Replace(argument)
			for i, pattern := range patterns {
				if pattern.MatchString(argument) {
					in.words[key] = words[i]
					return
				}
			}
			in.complain(-224, "Illegal parameter value")
		},
	}
}
