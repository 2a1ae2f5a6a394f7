package cli

import (
	"fmt"
	"os"
	"time"

	"github.com/mattn/go-isatty"
)

// logInterval keeps the log of a long job short.
const logInterval = 10 * time.Second

// Progress shows a job's status: in place on a terminal, and now and then in a log.
type Progress struct {
	out      *os.File
	terminal bool
	width    int
	logged   time.Time
}

// NewProgress writes to out.
func NewProgress(out *os.File) *Progress {
	return &Progress{out: out, terminal: isatty.IsTerminal(out.Fd())}
}

// Status replaces the one before.
func (p *Progress) Status(text string) {
	if p.terminal {
		fmt.Fprintf(p.out, "\r%-*s", p.width, text)
		p.width = len(text)
	} else if time.Since(p.logged) >= logInterval {
		p.logged = time.Now()
		p.Line(text)
	}
}

// Line prints something that stays.
func (p *Progress) Line(text string) {
	p.Clear()
	fmt.Fprintln(p.out, Printable(text))
}

// Clear removes the status.
func (p *Progress) Clear() {
	if p.width > 0 {
		fmt.Fprintf(p.out, "\r%*s\r", p.width, "")
		p.width = 0
	}
}
