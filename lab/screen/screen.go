// Package screen is the terminal of the demo and the experiments: colour where there is a terminal,
// plain text where there is not, and output that can be kept and shown step by step.
package screen

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/term"
)

const width = 96

// Style is an ANSI attribute.
type Style int

// The styles.
const (
	Plain  Style = 0
	Bold   Style = 1
	Dim    Style = 2
	Red    Style = 31
	Green  Style = 32
	Yellow Style = 33
	Cyan   Style = 36
)

// Screen shows steps: a line, or a few that belong together. It is safe for concurrent use.
type Screen struct {
	Out io.Writer
	// Terminal is true if the cursor can be moved.
	Terminal bool
	colour   bool

	mu        sync.Mutex
	undefined []Term
	recording bool
	recorded  []string
	err       error
}

// New returns a screen on out. It honours NO_COLOR.
func New(out io.Writer) *Screen {
	terminal := IsTerminal(out) && os.Getenv("TERM") != "dumb"
	return &Screen{Out: out, Terminal: terminal, colour: terminal && os.Getenv("NO_COLOR") == ""}
}

// IsTerminal reports whether a reader or writer is a terminal.
func IsTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Paint gives text a style.
func (s *Screen) Paint(style Style, text string) string {
	if !s.colour || style == Plain || text == "" {
		return text
	}
	return fmt.Sprintf("\x1b[%dm%s\x1b[0m", style, text)
}

// Show writes one step and ends its line.
func (s *Screen) Show(format string, args ...any) {
	step := fmt.Sprintf(format, args...) + "\n"
	s.mu.Lock()
	defer s.mu.Unlock()
	if step += s.definitions(step); s.recording {
		s.recorded = append(s.recorded, step)
	} else if s.err == nil {
		_, s.err = io.WriteString(s.Out, step)
	}
}

// Heading starts a section.
func (s *Screen) Heading(title string) {
	rule := strings.Repeat("─", max(width-utf8.RuneCountInString(title)-4, 2))
	s.Show("\n%s %s %s", s.Paint(Dim, "──"), s.Paint(Bold, title), s.Paint(Dim, rule))
}

// Err returns the first error of a write.
func (s *Screen) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err
}

// Pace runs story, and only then shows its steps, with a pause before each. If the story itself
// paused, timeouts and retries would go on meanwhile and change it. A pause that returns false drops the rest.
func (s *Screen) Pace(pause func() bool, story func()) {
	s.record(true)
	story()
	for _, step := range s.record(false) {
		if !pause() {
			return
		}
		s.Show("%s", strings.TrimSuffix(step, "\n"))
	}
}

func (s *Screen) record(on bool) (recorded []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	recorded, s.recording, s.recorded = s.recorded, on, nil
	return recorded
}

// Wrap breaks a paragraph into lines that start at column indent. The caller indents the first.
func Wrap(text string, indent int) string {
	var out strings.Builder
	column := indent
	for word := range strings.FieldsSeq(text) {
		length := utf8.RuneCountInString(word)
		switch {
		case column == indent:
		case column+1+length > width:
			out.WriteString("\n" + strings.Repeat(" ", indent))
			column = indent
		default:
			out.WriteByte(' ')
			column++
		}
		out.WriteString(word)
		column += length
	}
	return out.String()
}
