package cli

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/pier/pier/internal/cli/terminal"
	"github.com/pier/pier/queue"
)

// console is the standard streams.
type console struct{ in, out, err *os.File }

type jsonFlag struct {
	JSON bool `help:"Print JSON, for scripts."`
}

// show prints a value as JSON, or else lets plain describe it.
func (f jsonFlag) show(con *console, value any, plain func(*terminal.Screen)) error {
	screen := terminal.NewScreen(con.out)
	if f.JSON {
		return screen.JSON(value)
	}
	plain(screen)
	return nil
}

// table prints one line for each item, or else a note that there is none.
func table[T any](con *console, f jsonFlag, items []T, none, header string, cells func(T) []string) error {
	return f.show(con, items, func(screen *terminal.Screen) {
		if len(items) == 0 {
			con.note("%s", none)
			return
		}
		rows := make([][]string, len(items))
		for i, item := range items {
			rows[i] = cells(item)
		}
		screen.Table(strings.Fields(header), rows)
	})
}

// note tells the person something that a script would not want in its output.
func (con *console) note(format string, args ...any) {
	terminal.NewScreen(con.err).Printf(terminal.Plain, format, args...)
}

// read returns a file, or standard input for "-", unless it passes the limit.
func (con *console) read(path string, limit int64) ([]byte, error) {
	in := con.in
	if path != "-" {
		f, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer f.Close()
		in = f
	} else if terminal.Attended(con.err) {
		// Standard input is spent after this, but the person can still answer.
		if keyboard, err := os.Open("/dev/tty"); err == nil {
			con.in = keyboard
		}
	}
	data, err := io.ReadAll(io.LimitReader(in, limit+1))
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", in.Name(), limit>>20)
	}
	return data, err
}

// text joins the words of an argument. A lone "-" stands for standard input.
func (con *console) text(words []string) (string, error) {
	if len(words) != 1 || words[0] != "-" {
		return strings.Join(words, " "), nil
	}
	data, err := con.read("-", queue.MaxRowText)
	return strings.TrimRight(string(data), "\r\n"), err
}

// noteMissingConfig catches a mistyped name of the settings file.
func (con *console) noteMissingConfig(path string) {
	if _, err := os.Stat(path); path != "" && err != nil {
		con.note("There is no %s, so the default settings apply.", path)
	}
}
