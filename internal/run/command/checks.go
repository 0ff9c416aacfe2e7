package command

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/pier/pier/queue"
)

// The number of repairs of an /until that names none, and the most that it may name.
const (
	DefaultTries = 3
	MostTries    = 100
)

// UntilRow is the text of the row that runs a check, with so many repairs left.
func UntilRow(line string, tries int) string {
	if line = strings.TrimSpace(line); isFlag(line) {
		line = "-- " + line
	}
	return fmt.Sprintf("/until --tries %d %s", tries, line)
}

// CheckOf reads a row that is an /until or a /verify, which has no tries. If
// the row would be refused for its form, line is all that follows its name.
func CheckOf(text string) (line string, tries int, isCheck bool) {
	c, _ := queue.ParseCommand(queue.Row{Text: text})
	if !c.Traits().Checks {
		return "", 0, false
	}
	line, tries, err := readCheck(c)
	if err != nil {
		return c.Args, 0, true
	}
	return line, tries, true
}

func readCheck(c queue.Command) (line string, tries int, err error) {
	line = c.Args
	if c.Name == "until" {
		if line, tries, err = readTries(line); err != nil {
			return "", 0, err
		}
	}
	if line == "" {
		return "", 0, fmt.Errorf("name a command, as in /%s make test", c.Name)
	}
	return line, tries, nil
}

func readTries(args string) (line string, tries int, err error) {
	flag, rest := cutWord(args)
	line, tries = args, DefaultTries
	if name, count, joined := strings.Cut(flag, "="); name == "--tries" {
		line = rest
		if !joined {
			count, line = cutWord(rest)
		}
		if tries, err = strconv.Atoi(count); err != nil || tries < 0 || tries > MostTries {
			return "", 0, fmt.Errorf("--tries takes a number from 0 to %d, not %.40q", MostTries, count)
		}
	}
	// No command begins with a dash, and the agent could not repair the shell's complaint.
	flag, rest = cutWord(line)
	switch {
	case flag == "--":
		line = rest
	case isFlag(flag):
		return "", 0, fmt.Errorf("%.40q is no command: /until takes one --tries N, and no other flag", flag)
	}
	return line, tries, nil
}

// isFlag also recognises the long dashes that editors make of two hyphens.
func isFlag(word string) bool { return strings.IndexAny(word, "-–—") == 0 }

func cutWord(text string) (word, rest string) {
	if end := strings.IndexFunc(text, unicode.IsSpace); end >= 0 {
		return text[:end], strings.TrimSpace(text[end:])
	}
	return text, ""
}
