package units

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var (
	sizeForm = regexp.MustCompile(`^(?i)(\d{1,15}(?:\.\d+|,\d{1,2})?) *(?:([kmgt])(i?)b?|b|bytes)$`)
	rateForm = regexp.MustCompile(`^(\d{1,15}(?:\.\d+|,\d{1,2})?) *([kKmMgG]?)((?i:bit/s|bits/s|bit)|bps|b/s|B/s|Bps)$`)
)

func scaled(number, prefix string, base float64) float64 {
	value, _ := strconv.ParseFloat(strings.Replace(number, ",", ".", 1), 64)
	for i := 0; prefix != "" && i <= strings.Index("kmgt", strings.ToLower(prefix)); i++ {
		value *= base
	}
	return value
}

// ParseBytes reads a size such as "20 GB", "500mb" or "1.5 GiB".
func ParseBytes(text string) (int64, error) {
	const largest = 1 << 60
	if match := sizeForm.FindStringSubmatch(strings.TrimSpace(text)); match != nil {
		base := 1000.0
		if match[3] != "" {
			base = 1024
		}
		if bytes := scaled(match[1], match[2], base); bytes <= largest {
			return int64(bytes), nil
		}
	}
	return 0, errors.New(`it is not a size; give a number and a unit, as in "20 GB" or "500 MB"`)
}

// ParseRate reads a link's speed, such as "64 kbit/s", "1 Mbps" or "8 kB/s", as bytes a second.
func ParseRate(text string) (float64, error) {
	match := rateForm.FindStringSubmatch(strings.TrimSpace(text))
	if match == nil {
		return 0, errors.New(`it is not a speed; give a number and a unit, as in "64 kbit/s" or "8 kB/s"`)
	}
	if rate := scaled(match[1], match[2], 1000); match[3] != "B/s" && match[3] != "Bps" {
		return rate / 8, nil
	}
	return scaled(match[1], match[2], 1000), nil
}

// FormatBytes prints a size for people.
func FormatBytes(bytes int64) string {
	if bytes >= 1e9 {
		return fmt.Sprintf("%.1f GB", float64(bytes)/1e9)
	}
	return fmt.Sprintf("%.1f MB", float64(bytes)/1e6)
}
