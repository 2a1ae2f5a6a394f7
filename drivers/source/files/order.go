package files

import (
	"slices"
	"strings"
)

// numberDigits hold any count or time in a name.
const numberDigits = 20

// NaturalKey pads a name's numbers, so that part 10 sorts after part 9.
func NaturalKey(name string) string {
	const digits, zeros = "0123456789", "00000000000000000000"
	var key strings.Builder
	key.Grow(len(name) + 2*numberDigits)
	for name = strings.ToLower(name); ; {
		at := strings.IndexAny(name, digits)
		if at < 0 {
			key.WriteString(name)
			return key.String()
		}
		rest := strings.TrimLeft(name[at:], digits)
		number := name[at : len(name)-len(rest)]
		key.WriteString(name[:at])
		key.WriteString(zeros[min(len(number), numberDigits):])
		key.WriteString(number)
		name = rest
	}
}

// sortNaturally lets each part of a recording go on from the one before, which it would otherwise read again.
func sortNaturally(list []file) {
	for i := range list {
		list[i].key = NaturalKey(list[i].path)
	}
	slices.SortStableFunc(list, func(a, b file) int { return strings.Compare(a.key, b.key) })
}
