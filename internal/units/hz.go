// Package units reads and writes quantities as people type them.
package units

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/width"
)

const (
	// maxHz is where the radio spectrum ends.
	maxHz = 3e12
	// maxTypedBytes is several times the longest frequency that anyone types.
	maxTypedBytes = 100
)

var (
	frequency = regexp.MustCompile(`^\+?([0-9.,][0-9.,_' ]*?)(?:e([+-]?\d{1,3}))? ?([kmg]?)(?: ?hz)?$`)
	exponents = map[string]int{"k": 3, "m": 6, "g": 9}

	// Either "1,234" or "1234": only the writer knows.
	ambiguous = regexp.MustCompile(`^[1-9]\d{0,2},\d{3}$`)
	// The ways to write a number, each with the marks that only group its digits.
	notations = []struct {
		form     *regexp.Regexp
		grouping string
	}{
		{regexp.MustCompile(`^(\d+(_\d+)*[.,]?|(\d+(_\d+)*)?[.,]\d+(_\d+)*)$`), "_"},
		{regexp.MustCompile(`^[1-9]\d{0,2}([ ']\d{3})+([.,]\d+)?$`), " '"},
		{regexp.MustCompile(`^[1-9]\d{0,2}(,\d{3})+(\.\d+)?$`), ","},
		{regexp.MustCompile(`^[1-9]\d{0,2}(\.\d{3})+(,\d+)?$`), "."},
	}

	errForm = errors.New(`it is not a frequency; write a number and Hz, kHz, MHz or GHz, such as "88.1 MHz"`)
)

// ParseHz reads a frequency such as "88.1 MHz", "88,5mhz", "88M" or "88e6". A bare
// number is in Hz. An error gives the remedy, and leaves quoting the text to the caller.
func ParseHz(text string) (float64, error) {
	if len(text) > maxTypedBytes {
		return 0, errForm
	}
	text = strings.Join(strings.Fields(strings.ToLower(width.Fold.String(text))), " ")
	match := frequency.FindStringSubmatch(text)
	if match == nil {
		return 0, errForm
	}
	number, err := plainNumber(match[1])
	if err != nil {
		return 0, err
	}
	// Scaling by the exponent rounds once, where multiplying would leave a residue.
	exponent, _ := strconv.Atoi(match[2]) // absent is 0
	hz, err := strconv.ParseFloat(number+"e"+strconv.Itoa(exponent+exponents[match[3]]), 64)
	if err != nil || hz > maxHz {
		return 0, fmt.Errorf("it is above %s, where radio ends; check the unit", FormatHz(maxHz))
	}
	return hz, nil
}

// plainNumber rewrites a number with a decimal point and no grouping.
func plainNumber(typed string) (string, error) {
	if ambiguous.MatchString(typed) {
		return "", fmt.Errorf("its comma may mark decimals or thousands; write %s or %s",
			strings.Replace(typed, ",", ".", 1), strings.Replace(typed, ",", "", 1))
	}
	for _, notation := range notations {
		if notation.form.MatchString(typed) {
			groups := strings.FieldsFunc(typed, func(r rune) bool { return strings.ContainsRune(notation.grouping, r) })
			return strings.Replace(strings.Join(groups, ""), ",", ".", 1), nil
		}
	}
	return "", errForm
}

// FormatHz writes a frequency in the largest unit that fits, such as "8.333 kHz",
// with every digit that ParseHz needs to give it back.
func FormatHz(hz float64) string {
	if hz < 0 {
		return "-" + FormatHz(-hz)
	}
	whole, fraction, _ := strings.Cut(strconv.FormatFloat(hz, 'f', -1, 64), ".")
	unit := "Hz"
	for _, larger := range []string{"kHz", "MHz", "GHz"} {
		if cut := len(whole) - 3; hz >= 1000 && cut > 0 {
			whole, fraction, unit = whole[:cut], whole[cut:]+fraction, larger
		}
	}
	return strings.TrimSuffix(whole+"."+strings.TrimRight(fraction, "0"), ".") + " " + unit
}
