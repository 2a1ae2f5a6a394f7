package config

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	// maxMistakes is more than anyone mends in one go; a file with more is not a configuration.
	maxMistakes = 100
	// maxShownRunes keeps a quoted value from burying the remedy.
	maxShownRunes = 80
)

// Mistake is one thing wrong in a file. Text gives the cause, then the remedy.
type Mistake struct {
	File string
	Line int
	Text string
}

// Mistakes are all of a file's, in line order.
type Mistakes []Mistake

func (m Mistakes) Error() string {
	lines := make([]string, len(m))
	for i, mistake := range m {
		lines[i] = fmt.Sprintf("%s:%d: %s", mistake.File, mistake.Line, mistake.Text)
	}
	return strings.Join(lines, "\n")
}

type place struct {
	file string
	line int
}

type report struct{ mistakes Mistakes }

func (r *report) add(at place, format string, args ...any) {
	if !r.full() {
		r.mistakes = append(r.mistakes, Mistake{at.file, at.line, fmt.Sprintf(format, args...)})
	}
}

func (r *report) full() bool { return len(r.mistakes) > maxMistakes }

func (r *report) err() error {
	if len(r.mistakes) == 0 {
		return nil
	}
	slices.SortStableFunc(r.mistakes, func(a, b Mistake) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	if r.full() {
		r.mistakes[maxMistakes].Text = fmt.Sprintf("there are over %d mistakes; mend those above, then try again", maxMistakes)
	}
	return slices.Compact(r.mistakes)
}

// mayHoldPassword matches a login in an address, and a password under any usual name.
var mayHoldPassword = regexp.MustCompile(`(?i)[@＠]|(pass(word|wd)?|pwd)\W*[=:＝：]`)

// quote is the only way that a value gets into a message about it.
func quote(value string) string {
	if mayHoldPassword.MatchString(value) {
		return `"..."`
	}
	if short := fmt.Sprintf("%.*s", maxShownRunes, value); short != value {
		value = short + "..."
	}
	return strconv.Quote(value)
}

// nearest returns the known word that typed is most likely a slip for, if any.
func nearest(typed string, known []string) string {
	best, least := "", 3
	for _, word := range known {
		if len(typed) > len(word)+least {
			continue
		}
		if d := distance(typed, word); d < least && d <= len(word)/3 {
			best, least = word, d
		}
	}
	if best != "" {
		return best
	}
	// Shortened or lengthened: lat, addr, start_hz, station_id, ntp_servers.
	for _, word := range known {
		if len(typed) >= 3 && strings.HasPrefix(word, typed) || strings.Contains(typed, word) {
			return word
		}
	}
	return ""
}

// distance counts the letters added, dropped, changed or swapped between two words.
func distance(a, b string) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			switch {
			case i == 0 || j == 0:
				d[i][j] = i + j
			case a[i-1] == b[j-1]:
				d[i][j] = d[i-1][j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				d[i][j] = 1 + min(d[i-2][j-2], d[i-1][j], d[i][j-1])
			default:
				d[i][j] = 1 + min(d[i-1][j-1], d[i-1][j], d[i][j-1])
			}
		}
	}
	return d[len(a)][len(b)]
}
