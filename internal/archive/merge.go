package archive

import (
	"iter"
	"slices"
)

// merge interleaves a few sorted sequences, and ends at the first error.
func merge[T any](sequences []iter.Seq2[T, error], compare func(a, b T) int) iter.Seq2[T, error] {
	if len(sequences) == 1 {
		return sequences[0]
	}
	type head struct {
		value T
		next  func() (T, error, bool)
	}
	return func(yield func(T, error) bool) {
		var heads []head
		advance := func(h head) bool {
			value, err, more := h.next()
			if err != nil {
				yield(value, err)
				return false
			}
			if h.value = value; more {
				at, _ := slices.BinarySearchFunc(heads, h, func(a, b head) int { return compare(a.value, b.value) })
				heads = slices.Insert(heads, at, h)
			}
			return true
		}
		for _, sequence := range sequences {
			next, stop := iter.Pull2(sequence)
			defer stop()
			if !advance(head{next: next}) {
				return
			}
		}
		for len(heads) > 0 {
			first := heads[0]
			heads = heads[1:]
			if !yield(first.value, nil) || !advance(first) {
				return
			}
		}
	}
}

// union is merge for sequences that each hold a value once, and yields one of those that they share.
func union[T any](sequences []iter.Seq2[T, error], compare func(a, b T) int) iter.Seq2[T, error] {
	if len(sequences) == 1 {
		return sequences[0]
	}
	return func(yield func(T, error) bool) {
		var last T
		begun := false
		for value, err := range merge(sequences, compare) {
			if (err != nil || !begun || compare(last, value) != 0) && !yield(value, err) {
				return
			}
			last, begun = value, true
		}
	}
}
