package eb200

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"rfgate/drivers"
	"rfgate/drivers/scpi"
)

// The fields of a memory.
const (
	memoryHz = iota
	memoryThreshold
	memoryDemod
	memoryBandwidth
	memoryAntenna
	memoryAttenuation
	memoryAutoAttenuation
	memorySquelch
	memoryAFC
	memoryActive
	memoryFields
)

// memoryRoundingHz is the coarsest tuning step that a receiver may round a frequency to.
const memoryRoundingHz = 10

// memory is a stored channel, in the fields that write it. An empty one is nil.
type memory []string

var (
	antennaBlock = regexp.MustCompile(`^#\d+\(`)
	memoryField  = regexp.MustCompile(`^[\w.+()@ -]{1,40}$`)
)

func parseMemory(reply string) (memory, bool) {
	m := memory(strings.Split(reply, ","))
	hz, err := scpi.ParseNumber(m[memoryHz])
	if err != nil {
		return nil, false
	}
	if hz == 0 || math.IsNaN(hz) {
		return nil, true
	}
	for i := range m {
		// The antenna is read as a block, #14(@0), and written without its header.
		if m[i] = antennaBlock.ReplaceAllString(strings.TrimSpace(m[i]), "("); !memoryField.MatchString(m[i]) {
			return nil, false
		}
	}
	return m, len(m) == memoryFields
}

func (m memory) hz() float64 {
	if len(m) == 0 {
		return 0
	}
	hz, _ := scpi.ParseNumber(m[memoryHz]) // parseMemory has checked it
	return hz
}

func (m memory) isAt(hz float64) bool { return m != nil && math.Abs(m.hz()-hz) <= memoryRoundingHz }

func (m memory) active() bool { return m != nil && same(m[memoryActive], "1") }

func (m memory) with(field int, value string) memory {
	m = slices.Clone(m)
	m[field] = value
	return m
}

// loan is a memory that a scan has changed. Hz is the frequency put there, or 0 if it was only switched off.
type loan struct {
	Number int     `json:"number"`
	Found  memory  `json:"found,omitempty"`
	Hz     float64 `json:"hz,omitempty"`
}

func (in *instrument) readMemories(ctx context.Context, numbers []int) ([]memory, error) {
	queries := make([]string, len(numbers))
	for i, number := range numbers {
		queries[i] = fmt.Sprintf("MEM:CONT? MEM%d", number)
	}
	answers, err := in.ask(ctx, queries...)
	memories := make([]memory, len(answers))
	for i, answer := range answers {
		var ok bool
		if memories[i], ok = parseMemory(answer); !ok {
			return nil, fmt.Errorf("%w: memory %d reads %.80q, so it could not be put back; check memories in the model's profile", drivers.ErrRefused, numbers[i], answer)
		}
	}
	return memories, err
}

func (in *instrument) writeMemory(ctx context.Context, number int, m memory) error {
	command := fmt.Sprintf("MEM:CONT MEM%d,%s", number, strings.Join(m, ","))
	if m == nil {
		command = fmt.Sprintf("MEM:CLE MEM%d,1", number)
	}
	complaints, err := in.Set(ctx, command)
	if len(complaints) > 0 {
		return fmt.Errorf("%w: the receiver answers %s with %w; check frequencies, ifbw and demodulation", drivers.ErrRefused, command, complaints)
	}
	return err
}

func numbersOf(loans []loan) []int {
	numbers := make([]int, len(loans))
	for i, l := range loans {
		numbers[i] = l.Number
	}
	return numbers
}

// chooseLoans takes empty memories before used ones, and high numbers before low.
// The scan's own come first in the result, then the other active ones.
func chooseLoans(found []memory, frequenciesHz []float64) []loan {
	var empty, used []int
	for number, m := range slices.Backward(found) {
		if m == nil {
			empty = append(empty, number)
		} else {
			used = append(used, number)
		}
	}
	order := slices.Concat(empty, used)
	slices.Sort(order[:len(frequenciesHz)])
	var loans []loan
	for i, number := range order {
		if i < len(frequenciesHz) {
			loans = append(loans, loan{Number: number, Found: found[number], Hz: math.Round(frequenciesHz[i])})
		} else if found[number].active() {
			loans = append(loans, loan{Number: number, Found: found[number]})
		}
	}
	return loans
}

// borrowMemories makes the frequencies the only active memories, and returns them as read back.
func (r *receiver) borrowMemories(ctx context.Context, frequenciesHz []float64, template memory) ([]memory, error) {
	// Writing takes a quarter second a memory on an EB200, so a scan that comes round again keeps its own.
	if wanted := fmt.Sprint(frequenciesHz, template); wanted != r.memoryScan {
		if err := r.returnMemories(ctx); err != nil {
			return nil, err
		}
		if err := r.fillMemories(ctx, frequenciesHz, template); err != nil {
			return nil, err
		}
		r.memoryScan = wanted
	}
	ours, err := r.readMemories(ctx, numbersOf(r.journal.Memories[:len(frequenciesHz)]))
	for i, m := range ours {
		if !m.isAt(frequenciesHz[i]) || !m.active() {
			r.memoryScan = ""
			return nil, fmt.Errorf("%w: the receiver does not keep %s Hz in a memory; check frequencies", drivers.ErrRefused, decimal(frequenciesHz[i]))
		}
	}
	return ours, err
}

func (r *receiver) fillMemories(ctx context.Context, frequenciesHz []float64, template memory) error {
	all := make([]int, r.model.Memories)
	for number := range all {
		all[number] = number
	}
	found, err := r.readMemories(ctx, all)
	if err != nil {
		return err
	}
	r.journal.Memories = chooseLoans(found, frequenciesHz)
	if err := r.journal.save(); err != nil {
		r.journal.Memories = nil // none has been touched
		return err
	}
	for _, l := range r.journal.Memories {
		m := template.with(memoryHz, decimal(l.Hz))
		if l.Hz == 0 {
			m = l.Found.with(memoryActive, "0")
		}
		if err := r.writeMemory(ctx, l.Number, m); err != nil {
			return err
		}
	}
	return nil
}

// returnMemories puts back what was found, except where someone has stored another channel since.
func (r *receiver) returnMemories(ctx context.Context) error {
	loans := r.journal.Memories
	if r.memoryScan = ""; len(loans) == 0 {
		return nil
	}
	now, err := r.readMemories(ctx, numbersOf(loans))
	if err != nil {
		return err
	}
	for i, l := range slices.Backward(loans) {
		switch {
		case l.Hz != 0 && now[i].isAt(l.Hz):
			err = r.writeMemory(ctx, l.Number, l.Found)
		case l.Hz == 0 && now[i].isAt(l.Found.hz()) && !now[i].active():
			err = r.writeMemory(ctx, l.Number, now[i].with(memoryActive, "1"))
		}
		if err != nil {
			return err
		}
	}
	r.journal.Memories = nil
	r.journal.note()
	return nil
}
