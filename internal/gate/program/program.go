// Package program knows what programs do with their arguments.
//
// Most of that knowledge is in the tables folder, whose README gives the notation. Programs with a
// language of their own, such as find, sed and curl, also have a handler written in Go. A program
// that the tables lack is judged by its name and arguments.
package program

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/pier/pier/internal/gate/effect"
	"github.com/pier/pier/internal/gate/word"
)

// Call is one run of a program. Its texts may hold the placeholders of package word.
type Call struct {
	Args  []string // the program, then its arguments
	Stdin string
	// Provided says that a package manager finds the program among the project's own tools.
	Provided bool
	// Dir is the working folder, written as in an Effect. Root is the folder that such paths start from.
	Dir, Root, Home, Temp string

	Getenv func(name string) string
	// Stat and Stored take paths as in an Effect. Stored returns what an earlier command put there.
	Stat   func(name string) (exists, isDir bool)
	Stored func(name string) (text string, ok bool)
}

// Result is what a call does.
type Result struct {
	// Plain is the command without the program's folder and the options before its subcommand.
	Plain string
	// Local says that the program was named by a path outside the system's folders.
	Local   bool
	Effects []effect.Effect
	Runs    []Run
	// Output is what the program itself prints, and Saved is what it puts in the files that it writes.
	Output, Saved string
	// Repository is the folder of a git repository that the program creates.
	Repository string
	Standing
}

// Standing is what decides whether a command may leave the sandbox.
type Standing struct {
	Reach Reach
	// Folder is where the program works, after options such as -C.
	Folder string
	// Steered says that an option makes git run something else, or use another repository.
	Steered bool
	// Discard is what git would throw away, if that is all that it does. Its Folder is not set.
	Discard *effect.Discard
}

// Run is a command or a piece of shell code that a program runs.
type Run struct {
	// Args is the command or, for a script, its $0, $1 and so on.
	Args     []string
	IsScript bool
	Script   string

	Dir, Stdin string
	Env        []string // NAME=value
	ClearsEnv  bool
	Provided   bool
}

// description is a Result in the making.
type description struct {
	Call
	Result
	name    string // the program without its folder and version
	outcome string // of the table's rule that decided
	printed bool   // Output is set
	shown   string // stands for the files that were read
}

// Pier stands for the content of pier's program: a script that does the same. So pier is followed
// through copies and links as any script is, and recognised under whatever name it then runs.
const Pier = "pier \"$@\"\n"

const systemFolders word.Set = `/bin /sbin /usr/bin /usr/sbin /usr/local/bin /usr/local/sbin /opt/homebrew/bin`

// Describe returns what a call does. Args must not be empty.
func Describe(call Call) Result {
	d := description{Call: call, Result: Result{Saved: word.Unknown}}
	file, args := call.Args[0], call.Args[1:]
	d.Local = strings.Contains(file, "/") && !systemFolders.Has(path.Dir(file))
	d.Plain = plain(path.Base(file), args)
	switch {
	case strings.Contains(file, word.Fetched):
		d.risk(effect.RunsFetched)
	case !word.Known(path.Base(file)) && !d.isProjectFile(file), word.Wild(file), word.IsGlob(file) && file != "[" && !d.isProjectFile(file):
		d.unclear("runs a program that is only known when it runs")
	case d.Local:
		d.execute(file, args, true)
	default:
		d.program(path.Base(file), args, call.Provided)
	}
	if !d.printed && len(d.Runs) == 0 {
		d.Output = word.Derived(d.Stdin + d.shown + strings.Join(args, ""))
	}
	d.reach()
	return d.Result
}

func plain(name string, args []string) string {
	return strings.Join(append([]string{name}, args...), " ")
}

// isProjectFile reports whether a partly known path can only lead below the working folder or a temp folder.
func (d *description) isProjectFile(name string) bool {
	return strings.HasPrefix(name, d.Temp+"/") || strings.Contains(name, "/") && !path.IsAbs(name) && !strings.Contains(name, "..")
}

// program describes a program by its name.
func (d *description) program(name string, args []string, provided bool) {
	s, known := lookup(name)
	switch {
	case len(args) == 1 && asksAbout(name, args[0]) && !provided:
		if !known {
			d.work()
		}
	case known:
		d.name = s.name(name)
		d.follow(s, args)
	default:
		d.guess(name, args, provided)
	}
}

// asksAbout reports whether a sole argument only makes a program describe itself.
func asksAbout(name, arg string) bool {
	const runtimes word.Set = `node npm pnpm yarn bun deno pip* ruby gem perl php java javac cargo rustc gcc g++ clang make tsc`
	return arg == "--version" || arg == "--help" || arg == "-V" && strings.HasPrefix(name, "python") ||
		word.Set(`-v -V -version`).Has(arg) && runtimes.Has(name)
}

// execute describes a program or script that is named by its path. shell says that it is shell code
// unless it begins otherwise.
func (d *description) execute(file string, args []string, shell bool) {
	d.work()
	d.touch(effect.Mention, file)
	code, stored := d.Stored(d.path(file))
	if file == "-" || file == "/dev/stdin" {
		code, stored = d.Stdin, true
	}
	firstLine, _, _ := strings.Cut(code, "\n")
	switch {
	case strings.Contains(code+file, word.Fetched):
		d.risk(effect.RunsFetched)
	case word.Wild(file):
		d.unclear("runs a script that is only known when it runs")
	case stored && shell && word.Prefix(code) != "" && (!strings.HasPrefix(code, "#!") || strings.Contains(firstLine, "sh")):
		d.script(code, append([]string{file}, args...)...)
	default:
		if word.Prefix(code) != "" {
			d.code(code)
		}
		if _, known := lookup(path.Base(file)); !known {
			d.use(file)
		}
		d.program(path.Base(file), args, true)
	}
}

func (d *description) path(name string) string { return word.Join(d.Dir, name) }

func (d *description) add(kind effect.Kind, target string) {
	if e := (effect.Effect{Kind: kind, Target: target}); len(d.Effects) == 0 || d.Effects[len(d.Effects)-1] != e {
		d.Effects = append(d.Effects, e)
	}
}

func (d *description) risk(what string)   { d.add(effect.Risk, what) }
func (d *description) unclear(why string) { d.add(effect.Unclear, why) }
func (d *description) work()              { d.add(effect.Work, d.Dir) }

// touch records an effect on a file. An empty name and "-" are none.
func (d *description) touch(kind effect.Kind, name string) {
	if name == "" || name == "-" {
		return
	}
	if kind == effect.Read {
		text, _ := d.Stored(d.path(name))
		d.shown += cmp.Or(strings.Trim(word.Derived(text), word.Unknown), word.Content)
	}
	// Name may be empty, and a path that goes on with a slash then starts at the root.
	if rest, ok := strings.CutPrefix(name, word.Name+"/"); ok && kind == effect.Delete && rest == "*" {
		name = word.Unknown
	}
	d.add(kind, d.path(name))
}

// touchTree records an effect on a file or on all that a folder holds.
func (d *description) touchTree(kind effect.Kind, name string) {
	before := len(d.Effects)
	if d.touch(kind, name); len(d.Effects) > before {
		d.Effects[before].Tree = true
	}
}

const (
	// dataFolders are where people and services keep things. Any other absolute word that does not
	// exist is more likely a route or a pattern than a path.
	dataFolders word.Set = `home Users root etc var srv opt mnt media data boot Volumes private`
	// installedFolders hold what programs read to do their work.
	installedFolders word.Set = `usr bin sbin lib lib64 nix proc sys System Library Applications`
)

// use records a word given to a program that may change things. If it is a path that leaves the
// working folder, the program works there too.
func (d *description) use(name string) {
	if strings.ContainsAny(name, "\n") || strings.Contains(name, "://") {
		return
	}
	leaves := name == ".." || strings.HasPrefix(name, "../") || strings.Contains(name, "/../")
	if path.IsAbs(name) {
		top, _, _ := strings.Cut(path.Clean(name)[1:], "/")
		exists, _ := d.Stat("/" + top)
		leaves = !installedFolders.Has(top) && (exists || dataFolders.Has(top) || strings.HasPrefix(name, d.Home)) && !word.Wild(name)
	}
	if leaves {
		d.touch(effect.Work, name)
	} else {
		d.touch(effect.Mention, name)
	}
}

func (d *description) print(text string) { d.Output, d.printed = text, true }

// run records a command that the program runs, and returns it for further settings.
func (d *description) run(args ...string) *Run {
	if len(args) == 0 {
		return &Run{}
	}
	d.Runs = append(d.Runs, Run{Args: slices.Clone(args), Dir: d.Dir, Stdin: d.Stdin})
	return &d.Runs[len(d.Runs)-1]
}

// script records shell code that the program runs.
func (d *description) script(code string, args ...string) *Run {
	d.Runs = append(d.Runs, Run{IsScript: true, Script: code, Args: args, Dir: d.Dir, Stdin: d.Stdin})
	return &d.Runs[len(d.Runs)-1]
}
