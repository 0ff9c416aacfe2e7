package program

import (
	"path"
	"slices"
	"strings"

	"github.com/pier/pier/internal/gate/effect"
	"github.com/pier/pier/internal/gate/word"
)

// Reach is how a command stands to the sandbox, whatever its risks.
type Reach uint8

// The reaches.
const (
	Confined Reach = iota // it may run the project's code
	Inert                 // it only reads or filters, so it may go wherever its line goes
	Login                 // it needs a login or a daemon, and runs none of the project's code
	Hooked                // it needs a login, and may run the project's code, as git's hooks do
	Daemon                // it makes Docker do something, which no sandbox holds
)

const (
	filters word.Set = `cd pwd echo printf true false : test [ exit set sleep timeout cat head tail grep egrep rg wc sort uniq cut tr column
		nl ls tee jq sed`
	engines      word.Set = `docker docker-compose podman podman-compose nerdctl`
	loginClients word.Set = `gh glab kubectl oc helm aws gcloud az`
	// detours are the words that make a harmless program read, write, run or call something else.
	detours word.Set = `--kubeconfig* --server* --endpoint* --config* --file?* --*-file* *-file=* file*://* *=file*://* --*-dir* --*-output*
		--post* --input* *=@* --web --debug --log-http`
	gitDetours word.Set = `--git-dir* --work-tree* --bare --config* --exe* --up*pack* --upl* --rece* --repo* --recurs* --separate* --refer* --subm* *::* file:*`
)

// reach fills in how the command stands to the sandbox.
func (d *description) reach() {
	name, args := path.Base(d.Args[0]), d.Args[1:]
	d.Folder = d.Dir
	switch {
	case name == "git":
		d.reachOfGit(args)
		d.Discard = gitDiscard(args)
	case engines.Has(name) && d.outcome != "" && d.outcome != "reads":
		d.Reach = Daemon
	case hasWord(args, detours), showsEnvironment(name, args):
	case name == "set" && hasWord(args, "-*k* keyword"): // later commands' arguments become their variables
	case engines.Has(name) && d.outcome == "reads":
		d.Reach = Login
	case loginClients.Has(name) && d.outcome == "reads":
		if first(args) != "config" && (strings.HasPrefix(name, "g") || !hasWord(args, "-s* -v* --v=*")) {
			d.Reach = Login
		}
	case filters.Has(name) && (name != "sed" || len(args) == 2 && args[0] == "-n" && strings.Trim(args[1], "0123456789,$") == "p"):
		d.Reach = Inert
	}
	if d.Reach != Daemon && (d.Local || d.Provided) {
		d.Reach = Confined
	}
	if hasWord(args, "--dry-run --dry-run=true --dry-run=client --dry-run=server --dryrun") {
		d.rehearse()
	}
}

// showsEnvironment reports whether a query in jq's language may print variables.
func showsEnvironment(name string, args []string) bool {
	return (name == "jq" || hasWord(args, "--jq* -q*")) && hasWord(args, "*env* *ENV* *import* *include* -f -?f")
}

func (d *description) reachOfGit(args []string) {
	verb, rest, _ := strings.Cut(strings.TrimPrefix(d.Plain, "git "), " ")
	leading := args[:max(slices.Index(args, verb), 0)]
	talks := word.Set(`fetch ls-remote clone pull push`).Has(verb) || verb == "remote" && word.Set(`show?* prune* update*`).Has(rest)
	if d.Steered = hasWord(leading, "-c*") || hasWord(args, gitDetours) ||
		talks && (slices.ContainsFunc(args, abbreviatesDetour) || d.namesLocalRemote(verb, strings.Fields(rest))); d.Steered {
		return
	}
	// git acts on the settings of a repository inside the folder, which a confined command can make:
	// when it fetches for submodules, and whenever it looks at the working tree, as status does.
	fetches := verb == "fetch" || verb == "remote" && strings.HasPrefix(rest, "update")
	hasModules, _ := d.Stat(d.path(".gitmodules"))
	switch {
	case fetches && hasModules && !slices.Contains(args, "--no-recurse-submodules"):
		d.Reach = Hooked
	case fetches, verb == "ls-remote", verb == "clone", verb == "remote" && word.Set(`show?* prune*`).Has(rest):
		d.Reach = Login
	case verb == "pull", verb == "submodule" && strings.HasPrefix(rest, "update"):
		d.Reach = Hooked
	case d.outcome == "reads" && word.Set(`log show branch tag remote shortlog rev-* merge-base for-each-ref`).Has(verb):
		d.Reach = Inert
	}
}

// abbreviatesDetour reports whether git may take a word for an option that names a program, as it takes any start of one.
func abbreviatesDetour(arg string) bool {
	name, _, _ := strings.Cut(arg, "=")
	return len(name) > len("--") && slices.ContainsFunc([]string{"--config", "--template", "--upload-pack", "--receive-pack", "--exec"},
		func(option string) bool { return strings.HasPrefix(option, name) })
}

// namesLocalRemote reports whether git is to talk to a repository on this disk, whose hooks anybody may have written.
func (d *description) namesLocalRemote(verb string, args []string) bool {
	s, _ := lookup("git")
	if sub := s.subs[verb]; sub != nil {
		s = sub
	}
	isLocal := func(name string) bool {
		return slices.ContainsFunc([]string{name, name + ".git"}, func(name string) bool {
			_, made := d.Stored(d.path(name))
			exists, _ := d.Stat(d.path(name))
			return exists || made || !word.Known(name)
		})
	}
	if verb == "remote" || hasWord(d.Args, "--mu* -m") { // any word may be a remote
		return slices.ContainsFunc(args, isLocal)
	}
	for _, o := range s.parse(args, func(operand, int) bool { return false }).operands {
		if isLocal(o.text) {
			return true
		}
		if o.after == "" || strings.ContainsAny(o.text, ":") || o.text == "origin" {
			break
		}
	}
	return false
}

// rehearse notes that a dry run ships nothing: a program that ignores the option still lacks the
// logins. That is no help against one that destroys, so those risks stay.
func (d *description) rehearse() {
	for i, e := range d.Effects {
		if e.Kind == effect.Risk && slices.Contains([]string{outcomes["pushes"], outcomes["publishes"], outcomes["deploys"], outcomes["installs"], shippingTask}, e.Target) {
			if d.Effects[i].Contained = true; d.Reach == Confined {
				d.Reach = Hooked
			}
		}
	}
}

// contained marks what describe records as harmless in the sandbox.
func (d *description) contained(describe func()) {
	before := len(d.Effects)
	describe()
	for i := before; i < len(d.Effects); i++ {
		d.Effects[i].Contained = true
	}
}

// NeedsOutside reports whether the sandbox would stop a command from doing what it has that risk for.
func NeedsOutside(risk, command string) bool {
	if name, _, _ := strings.Cut(command, " "); risk == outcomes["uploads"] && word.Set(`curl wget http https xh`).Has(name) {
		return strings.Contains(command, word.Secret) // the network is open
	}
	return !slices.Contains([]string{
		outcomes["discards"], outcomes["destroys"], outcomes["puzzles"], effect.RunsFetched, erasingTask, unknownProgram, opensFolder,
	}, risk)
}

// StaysInRepository reports whether a risk of a git command concerns only the repository that it runs in.
func StaysInRepository(risk string, args []string) bool {
	return risk == outcomes["discards"] || risk == outcomes["configures"] && !hasWord(args, "--global --system -f --file*")
}

// Pushes reports whether a risk is that of a push.
func Pushes(risk string) bool { return risk == outcomes["pushes"] }
