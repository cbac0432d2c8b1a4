package cli

import (
	"io"
	"os"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/term"
)

// console is standard error. On a terminal it keeps one status line below
// everything written to it.
type console struct {
	out io.Writer
	// width is nil unless out is a terminal.
	width func() int

	mu     sync.Mutex
	status string
}

const eraseLine = "\r\x1b[K"

func newConsole(file *os.File) *console {
	c := &console{out: file}
	if fd := int(file.Fd()); term.IsTerminal(fd) && os.Getenv("TERM") != "dumb" {
		c.width = func() int {
			if width, _, err := term.GetSize(fd); err == nil && width > 0 {
				return width
			}
			return 80
		}
	}
	return c
}

func (c *console) isTerminal() bool { return c.width != nil }
func (c *console) hasColor() bool   { return c.isTerminal() && os.Getenv("NO_COLOR") == "" }

func (c *console) Write(text []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.status == "" {
		return c.out.Write(text)
	}
	_, err := io.WriteString(c.out, eraseLine+string(text)+c.status)
	return len(text), err
}

// setStatus replaces the status line, cut so that it cannot wrap.
func (c *console) setStatus(line string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	runes := []rune(line)
	if line = string(runes[:min(len(runes), c.width()-1)]); line != c.status {
		c.status = line
		_, _ = io.WriteString(c.out, eraseLine+line) // a lost terminal is no reason to stop the job
	}
}

// printable keeps text from a user's data from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
