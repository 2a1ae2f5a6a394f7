package text

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"rfgate/internal/frame/levels"
)

// exactDigits always fit a float64.
const exactDigits = 15

// ErrOpenLine is why a last line is left out when it cannot be shown to be whole.
var ErrOpenLine = errors.New("it has no line end and may be cut short; import again once it is written, or end the line if it is whole")

// Unclear is the fault of a spelling that a whole file will share, unlike damage to one line.
type Unclear string

func (u Unclear) Error() string { return string(u) }

func unclear(format string, args ...any) error { return Unclear(fmt.Sprintf(format, args...)) }

// Level reads decibels, with a point or a comma, as hundredths. Every spelling of no number is levels.Missing.
func Level(field []byte) (int16, error) {
	b, sign := field, 1
	if len(b) > 0 && b[0] == '-' {
		b, sign = b[1:], -1
	}
	i, value := 0, 0
	for ; i < len(b) && i < 3 && isDigit(b[i]); i++ {
		value = value*10 + int(b[i]-'0')
	}
	if i == 0 {
		return rareLevel(field)
	}
	// The value is gathered in steps of 0.00001 dB.
	weights := [...]int{10_000, 1000, 100, 10, 1}
	value *= 100_000
	if i+1 < len(b) && (b[i] == '.' || b[i] == ',') {
		i++
		for place := 0; i < len(b) && isDigit(b[i]); i, place = i+1, place+1 {
			if place < len(weights) {
				value += int(b[i]-'0') * weights[place]
			}
		}
	}
	// Next to a tie, only the float tells which way levels.FromDB rounds.
	hundredths, beyond := (value+500)/1000, value%1000
	if i < len(b) || beyond == 499 || beyond == 500 || hundredths > math.MaxInt16 {
		return rareLevel(field)
	}
	return int16(sign * hundredths), nil
}

func rareLevel(field []byte) (int16, error) {
	switch strings.ToLower(strings.TrimLeft(string(field), "+-=")) {
	case "nan", "nan(ind)", "nan(snan)", "inf", "infinity", "1.#j", "1.#io", "1.#r", "1.#inf", "1.#ind", "1.#qnan", "1,#j", "1,#ind", "#name?", "#n/a", "#num!":
		return levels.Missing, nil
	}
	if len(field) == 0 {
		return levels.Missing, nil
	}
	db, ok := Number(field)
	if !ok {
		return 0, fmt.Errorf("%.40q is not a level", field)
	}
	return levels.FromDB(db), nil
}

// Number reads a finite decimal number, with a point or a comma.
func Number(field []byte) (float64, bool) {
	var digits uint64
	scale, point := 1.0, false
	for i, c := range field {
		switch {
		case isDigit(c) && i < exactDigits:
			digits = digits*10 + uint64(c-'0')
			if point {
				scale *= 10
			}
		case (c == '.' || c == ',') && !point && i > 0:
			point = true
		default:
			return rareNumber(field)
		}
	}
	return float64(digits) / scale, len(field) > 0
}

var asGoSpells = strings.NewReplacer(",", ".", "\u2212", "-")

func rareNumber(field []byte) (float64, bool) {
	spelt := asGoSpells.Replace(string(field))
	value, err := strconv.ParseFloat(spelt, 64)
	return value, err == nil && strings.Trim(spelt, "0123456789+-.eE") == ""
}

// Hertz reads a frequency that is written in units of 10^power Hz.
func Hertz(field []byte, power int) (float64, error) {
	value, ok := Number(field)
	if !ok || math.Abs(value) > 1e13 {
		if len(field) > 0 && len(bytes.Trim(field, "0123456789.,' \u00a0\u202f")) == 0 {
			return 0, unclear("the frequency %.40q has its digits in groups; save it without thousands separators", field)
		}
		return 0, fmt.Errorf("%.40q is not a frequency", field)
	}
	if e := max(bytes.IndexByte(field, 'E'), bytes.IndexByte(field, 'e')); e >= 0 {
		if exponent, _ := strconv.Atoi(string(field[e+1:])); exponent+power > Decimals(field[:e]) {
			return 0, unclear("the frequency %.40q is in E notation, as a spreadsheet rounds it; use the original file, or save all its digits", field)
		}
	}
	if power == 0 {
		return value, nil
	}
	return math.Round(value*math.Pow10(power+3)) / 1e3, nil
}

// Decimals counts the digits that follow a point or comma and end the field.
func Decimals(field []byte) int {
	i := len(field)
	for i > 0 && isDigit(field[i-1]) {
		i--
	}
	if i == 0 || field[i-1] != '.' && field[i-1] != ',' {
		return 0
	}
	return len(field) - i
}
