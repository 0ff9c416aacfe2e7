package program

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pier/pier/internal/gate/word"
)

// find stands for the files that it finds by paths below its roots: Name and the pattern of each
// -name, Name alone after another test that narrows the search, and otherwise all of the root.
func (d *description) find(a arguments) {
	const (
		narrowing word.Set = `-path -ipath -wholename -regex -iregex -empty -size -lname -xtype`
		valued    word.Set = `-*name -*path -*regex -*type -*depth -*time -*min -*newer* -size -perm -user -group -printf -links -inum`
	)
	args := a.all
	for len(args) > 0 && word.Set(`-H -L -P -E -O? --`).Has(args[0]) {
		args = args[1:]
	}
	var roots, kinds []string
	for len(args) > 0 && !strings.HasPrefix(args[0], "-") && args[0] != "(" && args[0] != "!" {
		if d.take(asMention, args[0]); word.StartsWild(args[0]) {
			d.work() // it may be an action
		}
		roots, args = append(roots, args[0]), args[1:]
	}
	if len(roots) == 0 {
		roots = []string{"."}
	}
	// narrowed says that the present alternative has a test that narrows, wide that an earlier one had
	// none, and negated that tests are inverted.
	narrowed, wide, negated, depth, negatedTo := false, false, false, 0, 0
	found := func() (paths []string) {
		for _, root := range roots {
			if !narrowed || wide {
				paths = append(paths, word.Join(root, "*"))
				continue
			}
			for _, kind := range kinds {
				paths = append(paths, strings.TrimSuffix(root, "/")+"/"+kind)
			}
		}
		return paths[:min(len(paths), maxFound)]
	}
	if len(roots) > maxFound {
		roots = []string{word.Any(roots...)}
	}
	for i := 0; i < len(args); i++ {
		arg, value := args[i], first(args[i+1:])
		switch {
		case arg == "!" || arg == "-not":
			negated, negatedTo = true, depth
			continue
		case arg == "(":
			depth++
		case arg == ")":
			depth--
		case arg == "-prune" && (value == "-o" || value == "-or"):
			kinds, narrowed = nil, false
		case (arg == "-o" || arg == "-or" || arg == ",") && !negated:
			narrowed, wide = false, wide || !narrowed && (i == 0 || args[i-1] != "-prune")
		case (arg == "-name" || arg == "-iname") && !negated && strings.Trim(value, "*.") != "":
			kinds, narrowed = append(kinds, word.Name+"/"+value), true
		case narrowing.Has(arg) && !negated && !narrowed && strings.Trim(value, "*./") != "":
			kinds, narrowed = append(kinds, word.Name+"/"+strings.Trim(value, "*/")), true
		case arg == "-delete":
			for _, name := range found() {
				d.take(asDelete, name)
			}
		case word.Set(`-fprint* -fls`).Has(arg):
			d.take(asWrite, value)
			i++
		case word.Set(`-exec -execdir -ok -okdir`).Has(arg):
			command := args[i+1:]
			if end := slices.IndexFunc(command, func(arg string) bool { return arg == ";" || arg == "+" }); end >= 0 {
				command = command[:end]
			}
			for _, name := range found() {
				if len(command) > maxCommand {
					d.unclear("runs a command that is too long to follow")
					break
				}
				if run := d.run(substitute(command, name, "{}")...); strings.HasSuffix(arg, "dir") && !strings.HasPrefix(name, "./") {
					run.Dir = d.path(parentName(name))
				}
			}
			i += len(command) + 1
		case word.Wild(arg):
			d.unclear("has an argument that is only known when it runs, and that may be an action")
		}
		if valued.Has(arg) && arg != "-depth" {
			i++
		}
		negated = negated && depth > negatedTo
		if len(kinds) > maxFound/len(roots) {
			kinds = []string{word.Any(kinds...)}
		}
	}
	if !slices.Contains(args, "-printf") && len(d.Runs) == 0 {
		d.print(strings.Join(found(), "\n") + "\n")
	}
}

const (
	maxFound   = 32  // paths that stand for what one search finds
	maxCommand = 256 // words of a command that is followed once for each of them
)

// substitute puts a value in place of the marks in a command.
func substitute(command []string, value string, marks ...string) []string {
	filled := slices.Clone(command)
	for i := range filled {
		for _, mark := range marks {
			if strings.Count(filled[i], mark)*len(value) > maxPrinted {
				filled[i] = word.Unknown
			}
			filled[i] = strings.ReplaceAll(filled[i], mark, value)
		}
	}
	return filled
}

// fill gives a command a value: in place of its marks if it has any, and otherwise at the end.
func fill(command []string, value string) []string {
	filled := substitute(command, value, "{}", "{.}", "{/}", "{//}", "{/.}", "{1}")
	if slices.Equal(filled, command) {
		return append(filled, value)
	}
	return filled
}

func (d *description) fd(a arguments) {
	var command []string
	if at := slices.IndexFunc(a.all, word.Set(`-x -X --exec --exec-batch --exec=* --exec-batch=*`).Has); at >= 0 {
		command = slices.DeleteFunc(slices.Clone(a.all[at+1:]), func(arg string) bool { return arg == ";" })
		if _, program, attached := strings.Cut(a.all[at], "="); attached {
			command = slices.Insert(command, 0, program)
		}
		a.operands = slices.DeleteFunc(slices.Clone(a.operands), func(o operand) bool { return o.at > at })
	} else if a.open || a.has("-x -X") {
		d.unclear("has an argument that may run a command")
	}
	pattern, roots := first(a.texts()), []string{"."}
	if len(a.operands) > 1 {
		roots = a.texts()[1:]
	}
	kind := word.Name + "/" + strings.NewReplacer(`\`, "", "^", "", "$", "").Replace(pattern)
	if strings.Trim(pattern, ".*^$") == "" {
		if kind = "*"; a.has("-e --extension") {
			kind = word.Name
		}
	}
	var found string
	for _, root := range roots {
		d.take(asMention, root)
		if found += word.Join(root, kind) + "\n"; len(command) > 0 {
			d.run(fill(command, word.Join(root, kind))...)
		}
	}
	if len(command) == 0 {
		d.print(found)
	}
}

// items returns what xargs and its like read from their input.
func (d *description) items(split func(string) []string) []string {
	text := strings.NewReplacer(`"`, "", "'", "").Replace(d.Stdin)
	if d.shown != "" || text == "" {
		text = word.Derived(d.shown)
	}
	if items := split(text); len(items) <= maxFound {
		return items
	}
	return []string{word.Any(strings.Fields(text)...)}
}

func lines(text string) []string { return strings.Split(strings.TrimSpace(text), "\n") }

func (d *description) xargs(a arguments) {
	command := a.texts()
	if len(command) == 0 {
		d.print(strings.Join(d.items(strings.Fields), " ") + "\n")
		return
	}
	if !a.has("-I -J -i --replace") {
		d.run(append(command, d.items(strings.Fields)...)...).Stdin = ""
		return
	}
	mark := cmp.Or(first(a.values("-I -J --replace")), "{}")
	for _, item := range d.items(lines) {
		d.run(substitute(command, item, mark)...).Stdin = ""
	}
}

func (d *description) parallel(a arguments) {
	command, items := a.texts(), d.items(lines)
	if at := slices.IndexFunc(command, func(arg string) bool { return strings.HasPrefix(arg, ":::") }); at >= 0 {
		if items = []string{word.Content}; command[at] == ":::" && len(command)-at <= maxFound {
			items = command[at+1:]
		}
		command = command[:at]
	}
	for _, item := range items {
		d.script(strings.Join(fill(command, item), " ")).Stdin = ""
	}
}
