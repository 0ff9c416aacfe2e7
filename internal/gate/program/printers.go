package program

import (
	"path"
	"strings"

	"github.com/pier/pier/internal/gate/word"
)

// someFiles stands for a list of files, which unlike a bare name cannot be taken for a branch.
const someFiles = "./" + word.Name + "\n"

// printers gives what a program prints, by the name that a table gives it with >.
var printers = map[string]func(*description, arguments) string{
	"nothing":   func(*description, arguments) string { return "" },
	"name":      func(*description, arguments) string { return word.Name + "\n" },
	"files":     func(*description, arguments) string { return someFiles },
	"fetched":   func(*description, arguments) string { return word.Fetched },
	"secret":    func(*description, arguments) string { return word.Secret },
	"folder":    func(d *description, _ arguments) string { return word.Join(d.Root, d.Dir) + "\n" },
	"root":      func(d *description, _ arguments) string { return d.Root + "\n" },
	"goenv":     (*description).goEnv,
	"variables": (*description).variables,
	"input":     (*description).input,
	"lines":     func(d *description, a arguments) string { return word.Line(d.input(a)) + "\n" },
	"listing":   (*description).listing,
	"process":   (*description).processes,
	"base":      func(_ *description, a arguments) string { return baseName(first(a.texts())) + "\n" },
	"parent":    func(_ *description, a arguments) string { return eachOperand(a, parentName) },
	"absolute": func(d *description, a arguments) string {
		return eachOperand(a, func(name string) string { return word.Join(d.Root, d.path(name)) })
	},
	"program": func(_ *description, a arguments) string {
		return eachOperand(a, func(name string) string { return word.Join("/usr/bin", name) })
	},
}

// input returns the text of the files that were read, or else of the standard input.
func (d *description) input(a arguments) string {
	if d.shown == "" {
		return d.Stdin
	}
	if len(a.operands) == 1 {
		if text, ok := d.Stored(d.path(a.operands[0].text)); ok {
			return text
		}
	}
	return word.Derived(d.shown + d.Stdin)
}

// listing returns what ls prints: the files that it was given, or all that a folder holds.
func (d *description) listing(a arguments) string {
	if len(a.operands) == 0 {
		return "*\n"
	}
	return eachOperand(a, func(name string) string {
		if _, isDir := d.Stat(d.path(name)); isDir && !a.has("-d") {
			return word.Name
		}
		return name
	})
}

func eachOperand(a arguments, f func(string) string) string {
	var lines strings.Builder
	for _, o := range a.operands {
		lines.WriteString(f(o.text) + "\n")
	}
	return lines.String()
}

// baseName is exact only where that matters, since a suffix may be taken off too.
func baseName(name string) string {
	if base := path.Base(name); strings.HasPrefix(base, ".") || base == "/" {
		return base
	}
	return word.Name
}

func parentName(name string) string {
	if word.Wild(name) {
		return word.Derived(name)
	}
	if name == word.Name || strings.HasPrefix(name, "./"+word.Name) {
		return word.Name
	}
	return path.Dir(strings.TrimRight(name, "/"))
}

func first(list []string) string {
	if len(list) == 0 {
		return ""
	}
	return list[0]
}
