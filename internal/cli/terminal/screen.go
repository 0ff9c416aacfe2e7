package terminal

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// Style is a way to set a line off. It shows only where colour is wanted.
type Style string

// The styles.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Faint  Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
)

const (
	eraseLine = "\r\x1b[K"
	// pipeColumns bounds a line that is meant to be short where no width is known.
	pipeColumns = 200
)

// Screen writes lines, and on a terminal keeps one status line below them. It is
// not safe for concurrent use.
type Screen struct {
	out     io.Writer
	columns func() int // nil unless out is a terminal
	colour  bool
	status  string
}

// NewScreen returns a Screen that suits where out leads.
func NewScreen(out io.Writer) *Screen {
	s := &Screen{out: out}
	if f, ok := out.(*os.File); ok && term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" {
		s.colour = os.Getenv("NO_COLOR") == ""
		s.columns = func() int {
			columns, _, _ := term.GetSize(int(f.Fd())) // zero if unknown
			return cmp.Or(columns, 80)
		}
	}
	return s
}

// Attended reports whether a person can type into f. A background job that read
// its terminal would be suspended.
func Attended(f *os.File) bool {
	foreground, err := unix.IoctlGetInt(int(f.Fd()), unix.TIOCGPGRP)
	return err == nil && foreground == unix.Getpgrp()
}

// room returns the columns of one line.
func (s *Screen) room() int {
	if s.columns == nil {
		return pipeColumns
	}
	return s.columns()
}

// Print writes a text and a newline.
func (s *Screen) Print(style Style, text string) { s.write(s.line(style, text)) }

func (s *Screen) line(style Style, text string) string {
	return s.styled(style, strings.TrimSuffix(Clean(text), "\n")) + "\n"
}

// write keeps the status line last.
func (s *Screen) write(text string) {
	if s.status != "" {
		text = eraseLine + text + s.status
	}
	fmt.Fprint(s.out, text)
}

// Printf is Print with a format.
func (s *Screen) Printf(style Style, format string, args ...any) {
	s.Print(style, fmt.Sprintf(format, args...))
}

// Brief writes a lead and then as much of a text as fits the line.
func (s *Screen) Brief(style Style, lead, text string) {
	s.Print(style, lead+Line(text, s.room()-textWidth(lead)))
}

// Status replaces the status line. An empty one removes it.
func (s *Screen) Status(text string) {
	if s.columns == nil {
		return
	}
	// One column short, because a full line may wrap.
	if text = s.styled(Faint, Line(text, s.columns()-1)); text != s.status {
		s.status = text
		fmt.Fprint(s.out, eraseLine+text)
	}
}

func (s *Screen) styled(style Style, text string) string {
	if !s.colour || style == Plain || text == "" {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}

// Table aligns rows under a header. The last column is cut to fit the line.
func (s *Screen) Table(header []string, rows [][]string) {
	const gap, widest, narrowest = 2, 60, 20
	rows = append([][]string{header}, rows...)
	last := len(header) - 1
	widths := make([]int, last)
	for _, row := range rows {
		for i := range widths {
			widths[i] = max(widths[i], textWidth(Line(row[i], widest)))
		}
	}
	columns, style := s.room(), Bold
	for _, row := range rows {
		var line string
		for i, width := range widths {
			cell := Line(row[i], widest)
			line += cell + strings.Repeat(" ", width-textWidth(cell)+gap)
		}
		s.Print(style, strings.TrimRight(line+Line(row[last], max(narrowest, columns-textWidth(line))), " "))
		style = Plain
	}
}

// Diff writes a unified diff, in one write.
func (s *Screen) Diff(diff string) {
	styles := map[byte]Style{'+': Green, '-': Red, '@': Faint}
	var text strings.Builder
	for line := range strings.Lines(diff) {
		text.WriteString(s.line(styles[line[0]], line))
	}
	s.write(text.String())
}

// Document copies a file's content: clean on a terminal, and elsewhere exactly.
func (s *Screen) Document(content io.Reader) error {
	if f, ok := s.out.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
		return copyClean(s.out, content)
	}
	_, err := io.Copy(s.out, content)
	return err
}

// copyClean holds one line at a time.
func copyClean(out io.Writer, content io.Reader) error {
	for lines := bufio.NewReader(content); ; {
		line, readErr := lines.ReadString('\n')
		if _, err := io.WriteString(out, Clean(line)); err != nil || errors.Is(readErr, io.EOF) {
			return err
		}
		if readErr != nil {
			return readErr
		}
	}
}

// JSON writes a value on one line. It also escapes the control characters that
// JSON would allow, which leaves the value the same.
func (s *Screen) JSON(value any) error {
	var encoded, safe bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	for _, r := range encoded.String() {
		if r > '~' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	_, err := safe.WriteTo(s.out)
	return err
}
