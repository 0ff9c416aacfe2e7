package program

import (
	"slices"
	"strings"

	"github.com/pier/pier/internal/gate/effect"
	"github.com/pier/pier/internal/gate/word"
)

// outcomes gives each outcome of a rule what it is on the built-in list for, if it is.
var outcomes = map[string]string{
	"reads": "", "changes": "", "works": "", "controls": "",

	"pushes":      "pushes to a remote",
	"publishes":   "publishes or changes something that others see",
	"deploys":     "deploys or changes infrastructure",
	"discards":    "discards uncommitted work or history",
	"destroys":    "destroys data",
	"elevates":    "runs as another user or with more rights",
	"administers": "changes the machine's settings or services",
	"installs":    "installs or removes software outside the folder",
	"configures":  "changes settings that later commands act on",
	"schedules":   "makes something run later, outside the gate",
	"connects":    effect.OpensConnection,
	"uploads":     "sends data to another machine",
	"exposes":     "opens this machine to others",
	"reveals":     "reads or changes credentials",
	"delegates":   "hands work to something that the gate does not see",
	"puzzles":     "is used in a way that the gate does not know",
}

// follow describes a program or subcommand by its section of the tables.
func (d *description) follow(s *spec, args []string) {
	if len(s.subs) > 0 {
		head := s.parse(args, func(o operand, _ int) bool { return o.after == "" || s.subs[o.text] != nil })
		for _, o := range head.operands {
			if sub := s.subs[o.text]; sub != nil {
				d.options(head, asMention)
				for _, r := range s.rules {
					// The rules on options alone hold for every subcommand.
					if f, _ := r.match(arguments{options: head.options}); f == fits && r.isOnOptions() && outcomes[r.outcome] != "" {
						d.risk(outcomes[r.outcome])
					}
				}
				d.follow(sub, args[o.at+1:])
				d.dropLeading(args, o.at)
				return
			}
			if o.after == "" {
				break
			}
		}
	}
	a := s.parse(args, func(_ operand, before int) bool { return before == s.commandAt })
	if s.hasVerbs && len(a.operands) > 0 {
		d.dropLeading(args, a.operands[0].at)
	}
	chosen, unsure := rule{outcome: "works"}, false
	for _, r := range s.rules {
		f, rest := r.match(a)
		if f == fits {
			chosen, a.operands = r, rest
			break
		}
		unsure = unsure || f == mayFit && (outcomes[r.outcome] != "" || r.outcome == "controls")
	}
	if chosen.patterns == nil {
		d.checkVerbs(a)
	}
	if unsure && outcomes[chosen.outcome] == "" {
		d.unclear("has an argument that is only known when it runs, and that decides what it does")
	}
	d.apply(chosen, a)
	if a.open && s.hinges {
		d.work()
	}
}

// dropLeading takes the first n of the trailing args out of Plain.
func (d *description) dropLeading(args []string, n int) {
	if leading := " " + strings.Join(args[:n], " ") + " "; n > 0 {
		d.Plain = strings.Replace(d.Plain, leading, " ", 1)
	}
}

func (d *description) apply(r rule, a arguments) {
	d.outcome = r.outcome
	usual := asUse
	if r.outcome == "reads" {
		usual = asMention
	}
	d.options(a, usual)
	switch r.outcome {
	case "reads", "changes":
	case "works":
		d.work()
		d.checkProduction(a.all)
		if r.handler == "make" || slices.Contains(r.roles, asTask) {
			d.checkAim(a)
		}
	case "controls":
		d.add(effect.Control, "acts on pier as its user")
	default:
		d.risk(outcomes[r.outcome])
	}
	if r.roles == nil && r.handler == "" {
		r.roles = []role{usual}
	}
	d.operands(r.roles, a)
	if r.prints != "" {
		d.print(printers[r.prints](d, a))
	}
	if r.handler != "" {
		handler(r.handler)(d, a)
	}
}

// commonOutputs are the options that name where a program writes, unless its table says otherwise.
const commonOutputs word.Set = `-o --o*ut --out* -out -output --dest* --target-dir* --prefix --root --log-file --report*-file --junit*xml`

func (d *description) options(a arguments, usual role) {
	for _, o := range a.options {
		if o.role == asFolder {
			d.Dir = d.path(o.value)
		}
	}
	for _, o := range a.options {
		if o.role == "" {
			d.unlisted(o.name, o.value, usual)
		} else {
			d.take(o.role, o.value)
		}
	}
}

// unlisted records what may be the value of an option that the table does not list.
func (d *description) unlisted(option, value string, usual role) {
	switch {
	case !strings.ContainsAny(value, "/.") && !word.Wild(value):
	case usual == asUse && commonOutputs.Has(option):
		d.take(asWrite, value)
	default:
		d.take(asMention, value)
	}
}

// operands gives each operand its role. The last role repeats, or else the one marked with a plus.
func (d *description) operands(roles []role, a arguments) {
	if len(roles) == 0 {
		return
	}
	repeating := slices.IndexFunc(roles, func(r role) bool { return strings.HasSuffix(string(r), "+") })
	if repeating < 0 {
		repeating = len(roles) - 1
	}
	for i, o := range a.operands {
		at := i
		if i > repeating {
			at = max(repeating, len(roles)-(len(a.operands)-i))
		}
		switch r := role(strings.TrimSuffix(string(roles[at]), "+")); {
		case r.wraps():
			d.wrapped(r, a.all[o.at:])
			return
		case r == asUse && o.after != "" && commonOutputs.Has(o.after):
			d.unlisted(o.after, o.text, r)
		case r == asTask && o.at > 1 && a.all[o.at-1] == "-k" && slices.Contains(a.all[:o.at], "--"): // selects tests
		case r == asTask && o.after != "":
			d.task(o.text)
			d.unlisted(o.after, o.text, asUse)
		default:
			d.take(r, o.text)
		}
	}
}
