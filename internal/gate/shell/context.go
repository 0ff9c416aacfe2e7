package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/pier/pier/internal/gate/effect"
	"github.com/pier/pier/internal/gate/program"
	"github.com/pier/pier/internal/gate/word"
	"github.com/pier/pier/internal/util/shquote"
)

// environment returns, as NAME=value, what the line has set that a program may see. A variable that
// was exported before the line needs no export, so any name of the usual kind counts.
func (a *analysis) environment(w world) (pairs []string) {
	seen := map[string]bool{"OLDPWD": true, folderStack: true}
	for b := w.vars; b != nil && a.afford(1); b = b.next {
		usual := strings.Contains(b.name, "_") || b.name != strings.ToLower(b.name)
		if !seen[b.name] && (b.exported || usual && !strings.HasSuffix(b.name, "()")) {
			pairs = append(pairs, a.spend(b.name+"="+quote(strings.Join(b.values, " "))))
		}
		seen[b.name] = true
	}
	slices.Sort(pairs)
	return pairs
}

// exact writes a command as a line of its own, with its folder, environment and input. It returns ""
// if one of them is not known.
func (a *analysis) exact(args, environment []string, w world) string {
	if w.find(program.Sourced) != nil {
		return ""
	}
	var words []string
	if w.dir != "." {
		words = append(words, "cd", quote(w.dir), "&&")
	}
	words = append(words, environment...)
	for _, arg := range args {
		words = append(words, quote(arg))
	}
	if a.stdin != "" {
		words = append(words, "<<<", quote(strings.TrimSuffix(a.stdin, "\n")))
	}
	if line := strings.Join(words, " "); len(line) <= MaxExact && word.Known(line) {
		return line
	}
	return ""
}

func quote(s string) string {
	if s != "" && !strings.ContainsAny(s, " \t\n\r'\"\\$`|&;<>(){}#~!") {
		return s
	}
	return shquote.Word(s)
}

// scratch marks what git does to a repository that the line has just made as contained: nobody's work is in it.
func (a *analysis) scratch(c *Command, args []string) {
	const elsewhere word.Set = `GIT_DIR=* GIT_WORK_TREE=* GIT_COMMON_DIR=* --git-dir* --work-tree*`
	if !strings.HasPrefix(c.Plain, "git ") || slices.ContainsFunc(slices.Concat(c.Env, args), elsewhere.Has) {
		return
	}
	for i, e := range c.Effects {
		if e.Kind == effect.Risk && a.inScratch(c.Folder) && (program.StaysInRepository(e.Target, args) || a.madeRemote && program.Pushes(e.Target)) {
			c.Effects[i].Contained = true
		}
	}
}

// made notes a repository that a command creates, if it is a new folder in the temp folder.
func (a *analysis) made(dir string, bare bool) {
	a.store(dir, "")
	dir = a.key(dir)
	if exists, _ := a.Stat(dir); !exists && !word.Wild(dir) && isBelow(path.Clean(a.Temp), dir) && !isBelow(a.Dir, dir) {
		a.repositories, a.madeRemote = append(a.repositories, dir), a.madeRemote || bare
	}
}

func (a *analysis) inScratch(name string) bool {
	return !word.Wild(name) && slices.ContainsFunc(a.repositories, func(dir string) bool { return isBelow(dir, a.key(name)+"/") })
}

func isBelow(dir, name string) bool { return strings.HasPrefix(name, dir+"/") }

// record adds a command to the result.
func (a *analysis) record(c Command) {
	for i, e := range c.Effects {
		if (e.Kind == effect.Write || e.Kind == effect.Delete) && strings.Contains(e.Target, ".git") && a.inScratch(e.Target) {
			c.Effects[i].Contained = true
		}
	}
	if c.Parent = a.parent; a.parent > 0 {
		c.Exact = a.commands[a.parent-1].Exact
	}
	a.commands = append(a.commands, c)
}
