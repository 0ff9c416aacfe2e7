package program

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/expand"

	"github.com/pier/pier/internal/gate/effect"
	"github.com/pier/pier/internal/gate/word"
)

const maxPrinted = 64 << 10 // bytes of printf's output that are followed

// lazy compiles a regular expression on first use.
func lazy(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

func (d *description) echo(a arguments) {
	args, options := a.all, ""
	for len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' && strings.Trim(args[0][1:], "neE") == "" {
		args, options = args[1:], options+args[0]
	}
	text := strings.Join(args, " ")
	if strings.Contains(options, "e") {
		text = format("%b", []string{text})
	}
	if !strings.Contains(options, "n") {
		text += "\n"
	}
	d.checkShown(text)
	d.print(text)
}

func (d *description) printf(a arguments) {
	args := a.all
	if first(args) == "--" {
		args = args[1:]
	}
	if len(args) > 0 {
		d.checkShown(strings.Join(args, ""))
		d.print(format(args[0], args[1:]))
	}
}

var wideField = lazy(`%[-+ 0]*\d{4}`)

// format returns what printf prints, with a line break for each NUL.
func format(layout string, args []string) string {
	given := layout + strings.Join(args, "")
	if strings.Count(layout, "%") > maxCommand {
		return word.Derived(given)
	}
	var text string
	for len(text) < maxPrinted && !wideField().MatchString(layout) {
		part, used, err := expand.Format(&expand.Config{}, layout, append([]string{}, args...))
		if err != nil {
			break
		}
		if text, args = text+part, args[min(used, len(args)):]; used == 0 || len(args) == 0 {
			if !strings.Contains(given, word.Name) {
				text = word.Literal(text)
			}
			return strings.ReplaceAll(text, "\x00", "\n")
		}
	}
	return word.Derived(given)
}

func (d *description) tee(arguments) {
	d.Saved = d.Stdin
	d.print(d.Stdin)
}

// grep handles programs that search files: the pattern comes first, unless an option gives it.
func (d *description) grep(a arguments) {
	files, patterns := a.texts(), a.values("-e --regexp")
	listsOnly := a.has("--files")
	if !listsOnly && !a.has("-e --regexp -f --file") && len(files) > 0 {
		files, patterns = files[1:], files[:1]
	}
	recursive := !strings.HasSuffix(d.name, "grep") || a.has("-r -R --recursive --dereference-recursive -d --directories")
	if len(files) == 0 && recursive && (d.Stdin == "" || strings.HasSuffix(d.name, "grep")) {
		files = []string{"."}
	}
	found := ""
	for _, file := range files {
		switch {
		case listsOnly, !recursive && a.has("-q --quiet"):
			d.take(asMention, file)
		case recursive:
			d.take(asSearch, file)
			for _, glob := range a.values("--include -g --glob") {
				d.take(asRead, word.Join(file, word.Name+"/"+glob))
			}
		default:
			d.take(asRead, file)
		}
		if exists, isDir := d.Stat(d.path(file)); recursive && (isDir || !exists) {
			file = word.Join(file, word.Name)
		}
		found += file + "\n"
	}
	switch line := word.Line(d.Stdin); {
	case listsOnly || a.has("-l -L --files-with-matches --files-without-match"):
		d.print(found)
	case a.has("-c --count"):
		d.print(word.Name + "\n")
	case len(files) > 0 || a.has("-o --only-matching"):
	case line == word.Secret && hasWord(words(strings.Join(patterns, " ")), "token* secret* pass* key* apikey credential* aws auth") && !a.has("-v"):
		d.checkShown(line)
	case line == word.Secret && !a.has("-v") && len(words(strings.Join(patterns, ""))) > 0:
		d.print(word.Content + "\n")
	case strings.HasSuffix(line, "*") && !a.has("-v"):
		d.print(strings.TrimSuffix(line, "*") + word.Name + "\n")
	default:
		d.print(line + "\n")
	}
}

// programText splits the operands of sed or awk into the program and the files.
func (d *description) programText(a arguments, inline word.Set) (code string, files []string) {
	files, code = a.texts(), strings.Join(a.values(inline), "\n")
	if a.has("-f --file") {
		d.work()
	} else if !a.has(inline) && len(files) > 0 {
		code, files = files[0], files[1:]
	}
	if word.StartsWild(code) && (d.name != "sed" || !strings.ContainsAny(code, ",pdsqia")) || strings.Contains(code, word.Fetched) {
		d.unclear("runs a " + d.name + " program that is only known when it runs")
	}
	return code, files
}

func (d *description) sed(a arguments) {
	inPlace := slices.ContainsFunc(a.options, func(o option) bool { return o.name == "-i" || o.name == "-I" || abbreviates(o.name, "--in-place") })
	// BSD sed takes the backup's suffix as an argument of its own.
	if suffix := first(a.texts()); inPlace && len(a.operands) > 0 && (suffix == "" || suffix[0] == '.' && a.operands[0].after == "-i" && !a.has("-e")) {
		a.operands = a.operands[1:]
	}
	code, files := d.programText(a, "-e --expression")
	for _, file := range files {
		if inPlace {
			d.touch(effect.Write, file)
		} else {
			d.touch(effect.Read, file)
		}
	}
	if word.Wild(code) {
		d.work() // the unknown text may end a command and start another
	}
	for code != "" {
		code = d.sedCommand(code)
	}
}

// sedCommand reads one address or command, and returns the rest of the script.
func (d *description) sedCommand(code string) string {
	line, afterLine, _ := strings.Cut(code[1:], "\n")
	switch code[0] {
	case '/':
		return skipDelimited(code, 1)
	case '\\':
		return skipDelimited(code[1:], 1)
	case 'y':
		return skipDelimited(code[1:], 2)
	case 's':
		// Its flags e and w are the commands of the same names.
		return strings.TrimLeft(skipDelimited(code[1:], 2), "gpiImM0123456789")
	case 'e':
		d.unclear("runs commands from inside a sed script")
	case 'w', 'W':
		d.touch(effect.Write, strings.TrimSpace(line))
	case 'r', 'R':
		d.touch(effect.Read, strings.TrimSpace(line))
	case 'a', 'i', 'c':
		for strings.HasSuffix(line, `\`) {
			line, afterLine, _ = strings.Cut(afterLine, "\n")
		}
	case '#':
	case ':', 'b', 't', 'T':
		if end := strings.IndexByte(line, ';'); end >= 0 {
			return code[1+end:]
		}
	default:
		return code[1:]
	}
	return afterLine
}

// skipDelimited returns what follows n parts that end in the text's first character, as in /a/b/.
func skipDelimited(text string, n int) string {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case text[0]:
			if n--; n == 0 {
				return text[i+1:]
			}
		}
	}
	return ""
}

var (
	awkLiteral  = lazy(`"(?:[^"\\\n]|\\.)*"|(^|[(~,!&|{};\n])\s*/(?:[^/\\\n]|\\.)+/`)
	awkRuns     = lazy(`\bsystem\b|(?:^|[^|])\|(?:[^|]|$)|@load`)
	awkRedirect = lazy(`\bprintf?\b(?:"(?:[^"\\]|\\.)*"|\([^)]*\)|[^;}\n>"(])*>>?\s*("[^"]*")?(\d+\s*\?)?`)
	awkGetline  = lazy(`\bgetline\b[^;}\n<]*<\s*"([^"]*)"`)
)

// awkEnvironment stops a program that takes a credential, or a variable that it does not name, from ENVIRON.
func (d *description) awkEnvironment(code string) {
	for _, use := range strings.Split(code, "ENVIRON")[1:] {
		rest, named := strings.CutPrefix(use, `["`)
		if name, _, _ := strings.Cut(rest, `"`); !named || isSecretName(name) {
			d.risk(outcomes["reveals"])
		}
	}
}

func (d *description) awk(a arguments) {
	code, files := d.programText(a, "-e --source")
	for _, file := range files {
		if slices.Contains(a.values("-i --include"), "inplace") {
			d.touch(effect.Write, file)
		} else if !strings.Contains(file, "=") {
			d.touch(effect.Read, file)
		}
	}
	d.awkEnvironment(code)
	if strings.ContainsAny(code, "|@") || strings.Contains(code, "system") {
		if awkRuns().MatchString(awkLiteral().ReplaceAllString(code, "$1 ")) {
			d.unclear("runs commands from inside an awk program")
		}
	}
	if !strings.ContainsAny(code, "<>") {
		return
	}
	for _, redirect := range awkRedirect().FindAllStringSubmatch(code, -1) {
		if target := strings.Trim(redirect[1], `"`); target != "" {
			d.touch(effect.Write, target)
		} else if redirect[2] == "" { // a number is compared with, not written to
			d.touch(effect.Write, word.Unknown)
		}
	}
	for _, source := range awkGetline().FindAllStringSubmatch(code, -1) {
		d.touch(effect.Read, source[1])
	}
}
