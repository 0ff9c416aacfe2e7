package program

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/pier/pier/internal/gate/effect"
	"github.com/pier/pier/internal/gate/word"
)

// The words that tell what a task, a script or an unknown program is for.
const (
	shipping word.Set = `deploy redeploy undeploy deployment publish unpublish release push upload ship promote rollout provision
		destroy teardown nuke decommission`
	erasing    word.Set = `drop dropdb reset wipe purge flush truncate fresh delete restore`
	datastores word.Set = `db database databases data all users tables migrate schema`
	production word.Set = `prod production staging live`
	applying   word.Set = `apply tf?apply terraform?apply infra?apply infra?up k8s?apply s3?sync sync?s3`
	migrating  word.Set = `migrat* seed* db rollback upgrade downgrade sync apply backfill restart`
	sendable   word.Set = `newsletter* email* mail* sms notification* invoice* invite* campaign* reminder*`
	keys       word.Set = `key keys secret* token* credential* password*`
	// rehearsing words make a task about one of the above harmless, as in build:release.
	rehearsing word.Set = `build assemble bundle compile test tests spec check lint verify validate dry notes preview local`
	ordinary   word.Set = `build compile test tests check lint fmt format run generate gen init new analyze analyse validate verify
		bench doc docs serve dev watch clean version help list ls status show info diff`
)

const (
	changesProduction = "changes a system that is named as production"
	shippingTask      = "runs a task whose name says that it publishes or deploys"
	erasingTask       = "runs a task whose name says that it destroys data"
	unknownProgram    = "is a program that the gate does not know"
	opensFolder       = "replaces the permissions of the whole folder"
)

// Sourced names a made-up variable, in which the analysis lists the files that the line has sourced.
const Sourced = "(sourced)"

// words splits a name at punctuation and at changes of case, and lowers it.
func words(name string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range name {
		if !unicode.IsLetter(r) || unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		if previous = r; unicode.IsLetter(r) {
			spaced.WriteRune(unicode.ToLower(r))
		}
	}
	return strings.Fields(spaced.String())
}

func hasWord(list []string, set word.Set) bool { return slices.ContainsFunc(list, set.Has) }

// task judges a make target, a package script or the like by its name, since its steps are not seen.
func (d *description) task(name string) {
	if strings.ContainsAny(name, "=/ ") {
		return
	}
	list := words(name)
	switch {
	case word.Wild(name):
		d.unclear("runs a task that is only known when it runs")
	case hasWord(list, rehearsing) && !slices.Contains(list, "and"):
	case hasWord(list, shipping), hasWord(list, production) && hasWord(list, migrating), applying.Has(name):
		d.risk(shippingTask)
	case hasWord(list, "send blast broadcast") && hasWord(list, sendable):
		d.risk("runs a task whose name says that it sends messages to people")
	case hasWord(list, "rotate revoke") && hasWord(list, keys):
		d.risk(outcomes["reveals"])
	case word.Set(`*db:schema:load* *db:structure:load* *db:*replant*`).Has(name),
		hasWord(list, erasing) && (hasWord(list, datastores) || hasWord(list, production) || list[0] == "dropdb" || list[0] == "wipe"):
		d.risk(erasingTask)
	}
}

// label judges a build system's target, as in //tools:deploy, by its last part.
func (d *description) label(a arguments) {
	target := first(a.texts())
	d.task(target[strings.LastIndexByte(target, '/')+1:])
}

// goRun judges a Go package by its name. pier's own counts as the pier command.
func (d *description) goRun(a arguments) {
	d.label(a)
	d.checkAim(a)
	for _, o := range a.operands {
		if d.isPierPackage(o.text) {
			d.run(append([]string{"pier"}, a.all[o.at+1:]...)...)
			return
		}
		if o.after == "" {
			return
		}
	}
}

// goBuild notes that what is built from pier's package is pier.
func (d *description) goBuild(a arguments) {
	if slices.ContainsFunc(a.texts(), d.isPierPackage) {
		d.Saved = Pier
	}
}

func (d *description) isPierPackage(name string) bool {
	name, _, _ = strings.Cut(name, "@")
	if strings.HasSuffix(name, ".go") || path.Base(name) == "..." {
		name = path.Dir(name)
	}
	return strings.HasSuffix(path.Clean(word.Join(d.Root, d.path(name))), "/cmd/pier")
}

// taskOrTool handles a package manager whose first operand may be a script or an installed program.
func (d *description) taskOrTool(a arguments) {
	for _, o := range a.operands {
		if s, known := lookup(o.text); known && !ordinary.Has(o.text) && s.outweighsTask() {
			d.wrapped(asTool, a.all[o.at:])
			return
		}
		if d.task(o.text); o.after == "" {
			break
		}
	}
	d.operands([]role{asUse}, a)
}

// outweighsTask reports whether a name is more likely this program than a script of the project.
func (s *spec) outweighsTask() bool { return s.hasVerbs || len(s.rules) > 0 && s.rules[0].roles != nil }

// checkVerbs stops a known program on a plain word for shipping that its table has no rule for.
func (d *description) checkVerbs(a arguments) {
	for _, o := range a.operands[:min(len(a.operands), 2)] {
		if ordinary.Has(o.text) {
			return
		}
		if word.Set(`deploy publish upload destroy`).Has(o.text) {
			if exists, _ := d.Stat(d.path(o.text)); !exists {
				d.risk(outcomes["deploys"])
			}
		}
	}
}

// checkProduction stops a migration or the like that is aimed at a live system, and any program
// that is given a database on another machine.
func (d *description) checkProduction(args []string) {
	const stages word.Set = `RAILS_ENV RACK_ENV NODE_ENV APP_ENV MIX_ENV FLASK_ENV DJANGO_SETTINGS_MODULE ENV ENVIRONMENT STAGE ` + Sourced
	var list []string
	for _, arg := range args {
		if _, value, _ := strings.Cut(arg, "="); databaseURLs.Has(arg) {
			d.host(arg)
		} else if strings.HasPrefix(arg, "-") && databaseURLs.Has(value) {
			d.host(value)
		}
		if !strings.ContainsAny(arg, "/ ") {
			list = append(list, words(arg)...)
		}
	}
	if !hasWord(list, migrating) || hasWord(list, rehearsing) {
		return
	}
	for name := range strings.FieldsSeq(string(stages)) {
		list = append(list, words(d.Getenv(name))...)
	}
	if hasWord(list, production) {
		d.risk(changesProduction)
	}
}

// checkAim stops a task or an unknown program that is pointed at a live system, or told to erase without asking.
func (d *description) checkAim(a arguments) {
	const selectors word.Set = `--env --environment --stage --profile --context --namespace`
	aims := append(a.values(selectors), d.Getenv("AWS_PROFILE"), d.Getenv("KUBECONFIG"), d.Getenv("CLOUDSDK_CORE_PROJECT"))
	for _, o := range a.operands {
		if selectors.Has(o.after) || word.Set(`ENV=* ENVIRONMENT=* STAGE=*`).Has(o.text) {
			aims = append(aims, o.text)
		}
		if o.after == "--host" && strings.Contains(o.text, "://") {
			d.host(o.text)
		}
	}
	told := words(d.name)
	for _, o := range a.operands[:min(len(a.operands), 3)] {
		if path.Ext(o.text) == "" && !strings.Contains(o.text, " ") {
			told = append(told, words(o.text)...)
		}
	}
	switch {
	case hasWord(told, rehearsing):
	case hasWord(words(strings.Join(aims, " ")), production):
		d.risk(changesProduction)
	case hasWord(told, erasing) && a.has("--all --yes -y --force"):
		d.risk(outcomes["destroys"])
	}
}

// guess describes a program that the tables lack. The project's own programs are ordinary work
// unless their words say otherwise. Any other must look like a development tool, or be confined.
func (d *description) guess(name string, args []string, provided bool) {
	d.name = name
	a := (&spec{}).parse(args, func(operand, int) bool { return false })
	d.apply(rule{outcome: "works"}, a)
	d.task(name)
	d.checkProduction(append([]string{name}, args...))
	// The words after a known program are that program's, as in "rtk grep deploy".
	s := specs()[first(args)]
	wraps := s != nil && len(args) > 1 && (s.hasVerbs || filters.Has(args[0])) && !provided && !ordinary.Has(args[0])
	for i, o := range a.operands {
		switch {
		case i >= 2 || path.Ext(o.text) != "" || !word.Known(o.text):
		case wraps:
			d.contained(func() { d.task(o.text) })
		default:
			d.task(o.text)
		}
		if u, ok := parseURL(o.text); ok && strings.Contains(o.text, "://") {
			d.add(effect.Connect, u.address())
			if d.Saved = word.Fetched; !strings.HasPrefix(u.scheme, "http") {
				d.host(o.text)
			}
		}
	}
	d.checkAim(a)
	if a.has("--*-token --token --api-key --apikey") && !d.Local && path.Ext(name) == "" {
		d.risk("hands a credential to a program that the gate does not know")
	}
	// It may be a wrapper, so a known program among its arguments counts as run.
	for _, o := range a.operands[:min(len(a.operands), maxSkipped)] {
		if s, known := specs()[o.text]; known && o.at+1 < len(args) && (s.hasVerbs || !provided) && !ordinary.Has(o.text) && o.text != "view" {
			d.run(args[o.at:]...)
			break
		}
	}
	switch {
	case provided || d.looksOrdinary(name, a):
	case !wraps && soundsFinal(name, a):
		d.risk(unknownProgram + ", and its words suggest shipping or destroying")
	default:
		d.contained(func() { d.risk(unknownProgram) })
	}
}

// soundsFinal reports whether an unknown program's name or first words suggest what cannot be taken back.
func soundsFinal(name string, a arguments) bool {
	const final word.Set = `apply send submit post rm del remove erase prune drain kill terminate revoke uninstall`
	told := words(name)
	for _, o := range a.operands[:min(len(a.operands), 3)] {
		if !strings.ContainsAny(o.text, " ./") {
			told = append(told, words(o.text)...)
		}
	}
	return !a.has("--dry-run --help") && (hasWord(told, final) || hasWord(told, erasing) || hasWord(told, shipping) || hasWord(told, production))
}

func (d *description) looksOrdinary(name string, a arguments) bool {
	const toolNames word.Set = `*lint* *fmt* *format* *test* *check* *-gen *-gen-* *gen *-config *doc *unit *cov *prof *2*`
	if toolNames.Has(name) || len(a.operands) > 0 && ordinary.Has(a.operands[0].text) {
		return true
	}
	for _, bin := range []string{"node_modules/.bin/", ".venv/bin/", "venv/bin/", "vendor/bin/"} {
		if exists, _ := d.Stat(d.path(bin + name)); exists {
			return true
		}
	}
	// A program that is given the project's files, and no word of action, is taken to work on them.
	const actions word.Set = `apply up down rm del remove create set put post send sync submit start stop restart kill exec install uninstall
		update upgrade import login connect copy cp mv share launch scale`
	files := 0
	for _, o := range a.operands {
		exists, _ := d.Stat(d.path(o.text))
		switch {
		case strings.ContainsAny(o.text, ":@"), hasDomain(o.text):
			return false
		case exists, len(words(path.Ext(o.text))) == 1, strings.HasSuffix(o.text, "/"), strings.HasPrefix(o.text, "./"):
			files++
		case actions.Has(o.text), erasing.Has(o.text), production.Has(o.text):
			return false
		}
	}
	return files > 0
}

func hasDomain(text string) bool {
	host, _, _ := strings.Cut(text, "/")
	return word.Set(`.com .org .net .io .dev .app .cloud .co .ai .internal .local .lan`).Has(path.Ext(host))
}
