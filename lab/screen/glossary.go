package screen

import (
	"regexp"
	"slices"
	"strings"
)

// glossaryColumn is where a definition starts: under the text of a timeline.
const glossaryColumn = 11

var escapeCodes = regexp.MustCompile("\x1b\\[[0-9]+m")

// Term is a word that a newcomer may not know.
type Term struct {
	// Pattern finds the word in a step.
	Pattern       *regexp.Regexp
	Word, Meaning string
}

// Define has the screen explain each term once, below the first step that uses it.
func (s *Screen) Define(terms []Term) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.undefined = slices.Clone(terms)
}

// definitions returns the lines that explain the new terms of a step, and the new terms in those lines.
func (s *Screen) definitions(step string) string {
	var lines strings.Builder
	for text := escapeCodes.ReplaceAllString(step, ""); ; {
		i := slices.IndexFunc(s.undefined, func(term Term) bool { return term.Pattern.MatchString(text) })
		if i < 0 {
			return lines.String()
		}
		term := s.undefined[i]
		s.undefined, text = slices.Delete(s.undefined, i, i+1), text+" "+term.Meaning
		lines.WriteString(strings.Repeat(" ", glossaryColumn) + s.Paint(Dim, "? "+Wrap(term.Word+": "+term.Meaning, glossaryColumn+2)) + "\n")
	}
}
