package config

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	hidden, hiddenChanged = `"<hidden>"`, `"<hidden, changed>"`
	unreadable            = "# This text is not TOML, so its passwords cannot be found, and all of it is hidden.\n"
)

// maskForm matches a mask, and the revision whose password it stands for.
var maskForm = regexp.MustCompile(`<hidden(?::(\d+)|, changed)?>`)

// PlainText returns a file that CheckPushed has passed, as UTF-8 with no BOM and with Unix line ends.
func PlainText(saved []byte) string {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), saved)
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

// Mask hides the passwords in a revision's text, in a way that Unmask undoes.
func Mask(text string, revision uint64) string {
	return hide(text, func(secretSpan) string { return fmt.Sprintf(`"<hidden:%d>"`, revision) })
}

// MaskPair hides the passwords in two texts, so that those which differ still do. Unless
// compare is set, all differ, and the result cannot be used to test a guess.
func MaskPair(before, after string, compare bool) (string, string) {
	owners, passwords := map[string]bool{}, map[[2]string]bool{}
	before = hide(before, func(s secretSpan) string {
		owners[s.owner()], passwords[[2]string{s.owner(), s.value}] = true, compare
		return hidden
	})
	return before, hide(after, func(s secretSpan) string {
		if owners[s.owner()] && !passwords[[2]string{s.owner(), s.value}] {
			return hiddenChanged
		}
		return hidden
	})
}

func hide(text string, mask func(secretSpan) string) string {
	spans, readable := findSecrets(text)
	if !readable {
		return unreadable
	}
	return replaceSpans(text, spans, mask)
}

func replaceSpans(text string, spans []secretSpan, with func(secretSpan) string) string {
	var out strings.Builder
	done := 0
	for _, s := range spans {
		out.WriteString(text[done:s.from])
		out.WriteString(with(s))
		done = s.to
	}
	return out.String() + text[done:]
}

// maskedFrom returns the revision that a mask names, or 0.
func (s secretSpan) maskedFrom() (revision uint64, isMask bool) {
	match := maskForm.FindStringSubmatch(s.value)
	if match != nil {
		revision, _ = strconv.ParseUint(match[1], 10, 64)
	}
	return revision, match != nil
}

// MaskedRevisions lists the revisions that a text's masks name. A mask that names none counts as 0.
func MaskedRevisions(text string) (revisions []uint64) {
	spans, _ := findSecrets(text)
	for _, s := range spans {
		if revision, isMask := s.maskedFrom(); isMask {
			revisions = append(revisions, revision)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(revisions)))
}

// Unmask puts back the passwords of a masked text, from the stored text of the revision that each mask
// names, or else from stored[0]. A password stays with its receiver's name and address: were it to
// follow a new address, whoever may push could have it sent to a host of their own.
func Unmask(text string, stored map[uint64]string) (string, error) {
	whole, err := unmask(text, stored, true)
	// A comment may be hidden only for what it stood beside. Put back elsewhere, any diff would show it.
	if err == nil && Mask(whole, 0) != Mask(text, 0) {
		return unmask(text, stored, false)
	}
	return whole, err
}

func unmask(text string, stored map[uint64]string, commentsToo bool) (_ string, err error) {
	type origin struct {
		revision       uint64
		owner, address string
	}
	sources := map[origin][]string{}
	for revision, source := range stored {
		spans, _ := findSecrets(source)
		for _, s := range spans {
			at := origin{revision, s.owner(), s.table.address}
			sources[at] = append(sources[at], source[s.from:s.to])
		}
	}
	spans, _ := findSecrets(text)
	whole := replaceSpans(text, spans, func(s secretSpan) string {
		revision, isMask := s.maskedFrom()
		if !isMask || s.inComment && !commentsToo {
			return text[s.from:s.to]
		}
		for _, from := range []uint64{revision, 0} {
			at := origin{from, s.owner(), s.table.address}
			if found := sources[at]; len(found) > 0 {
				sources[at] = found[1:] // comments may be alike
				return found[0]
			}
		}
		if !s.inComment && err == nil {
			err = fmt.Errorf("line %d: the password of %s is hidden, and none is stored for that name and address; type it in",
				1+strings.Count(text[:s.from], "\n"), quote(cmp.Or(s.table.name, s.table.key)))
		}
		return text[s.from:s.to]
	})
	return whole, err
}

// Scrub takes a text's passwords out of a message about it.
func Scrub(message, text string) string {
	spans, _ := findSecrets(text)
	for _, s := range spans {
		if !s.inComment {
			var receiver receiverDraft
			receiver.Endpoint.Password = s.value
			message = receiver.withoutPassword(errors.New(message))
		}
	}
	return message
}
