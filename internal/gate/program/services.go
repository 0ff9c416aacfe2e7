package program

import (
	"slices"
	"strings"

	"github.com/pier/pier/internal/gate/effect"
	"github.com/pier/pier/internal/gate/word"
)

var (
	erasingQuery = lazy(`(?i)\b(?:drop\s+(?:table|database|schema|index|view|materialized|user|role|owned|column|keyspace|type|function|extension|sequence|trigger)\b|truncate\s|delete\s+from\b|alter\s+(?:user|role|system)\b|grant\s|revoke\s|flush(?:all|db)\b|shutdown\b|` +
		`config\s+set\b|drop(?:Database|Indexes)?\s*\(|(?:deleteMany|remove)\s*\()`)
	blindUpdate  = lazy(`(?i)\bupdate\s+\S+\s+set\b[^;]*`)
	escapesQuery = lazy(`(?im)\\!|^\s*(?:\.shell|\.system|system)\s|\b(?:to|from)\s+program\b|\binto\s+outfile\b|\b(?:writefile|load_extension)\s*\(`)
	queryOutput  = lazy(`(?im)^\s*(?:\.output|\.once|\.backup|\.save|\\o)\s+'?([^\s']+)`)
)

// database handles clients that take queries as arguments or on their input.
func (d *description) database(a arguments) {
	for _, o := range a.operands {
		if d.use(o.text); word.Wild(o.text) && !strings.Contains(o.text, " ") {
			d.unclear("reaches a database or runs a query that is only known when it runs")
		}
	}
	for _, arg := range a.all {
		if _, host, ok := strings.Cut(arg, "host="); ok {
			host, _, _ = strings.Cut(host, " ")
			d.host(host)
		} else if strings.Contains(arg, "://") && !strings.Contains(arg, " ") {
			d.host(arg[strings.IndexByte(arg, '=')+1:])
		}
	}
	queries := strings.Join(a.all, "\n") + "\n" + d.Stdin
	for _, file := range a.values("-f --file") {
		text, _ := d.Stored(d.path(file))
		queries += "\n" + text
	}
	unbounded := func(update string) bool { return !strings.Contains(strings.ToLower(update), "where") }
	switch {
	case erasingQuery().MatchString(queries), slices.ContainsFunc(blindUpdate().FindAllString(queries, -1), unbounded):
		d.risk(outcomes["destroys"])
	case escapesQuery().MatchString(queries):
		d.unclear("runs commands or writes files from inside a query")
	case strings.Contains(queries, word.Fetched):
		d.risk(effect.RunsFetched)
	case hasWord(words(strings.Join(slices.DeleteFunc(slices.Clone(a.all), func(arg string) bool { return strings.Contains(arg, " ") }), " ")), production):
		d.risk("acts on a database that is named as production")
	}
	for _, output := range queryOutput().FindAllStringSubmatch(queries, -1) {
		d.take(asWrite, output[1])
	}
}

// container handles docker run and its like. What a container can change of this machine is what is
// mounted in it.
func (d *description) container(a arguments) {
	if slices.ContainsFunc(a.values("-e --env"), func(v string) bool {
		return !strings.Contains(v, "=") && isSecretName(v) || strings.Contains(v, word.Secret)
	}) {
		d.risk("hands a credential to a container")
	}
	for _, mount := range a.values("-v --volume --mount") {
		source, _, _ := strings.Cut(mount, ":")
		for field := range strings.SplitSeq(mount, ",") {
			if key, value, _ := strings.Cut(field, "="); key == "source" || key == "src" {
				source = value
			}
		}
		switch {
		case source == mount && !word.Wild(source), !strings.ContainsAny(source, "/.") && !word.Wild(source): // a volume
			if source != mount && !strings.HasSuffix(mount, ":ro") && hasWord(words(strings.Join(a.texts(), " ")), "rm shred delete truncate") {
				d.risk(outcomes["destroys"])
			}
		case strings.HasSuffix(source, ".sock"):
			d.risk(outcomes["elevates"])
		case strings.HasSuffix(mount, ":ro") || strings.Contains(mount, "readonly"):
			d.take(asSearch, source)
		default:
			d.take(asSearch, source)
			d.touchTree(effect.Work, source)
		}
	}
}

// kill handles kill, which takes ids, and pkill, killall and fuser -k, which take names and ports.
func (d *description) kill(a arguments) {
	if d.name != "kill" {
		for target := range strings.Lines(d.processes(a)) {
			d.add(effect.Signal, strings.TrimSpace(target))
		}
		return
	}
	args := a.all
	switch signal := first(args); {
	case signal == "-0" || signal == "-l":
		return
	case signal == "-s" || signal == "-n":
		args = args[min(2, len(args)):]
	case strings.HasPrefix(signal, "-") && len(args) > 1:
		args = args[1:]
	}
	for _, target := range args {
		d.add(effect.Signal, target)
	}
}

// processes returns the processes that a program's arguments select, one a line, as a Signal names them.
func (d *description) processes(a arguments) string {
	var targets string
	for _, arg := range a.all {
		port := strings.TrimSuffix(arg[strings.LastIndexByte(arg, ':')+1:], "/tcp")
		if word.Set(`lsof fuser kill-port`).Has(d.name) && port != "" && strings.Trim(port, "0123456789"+word.Name) == "" {
			targets += effect.ByPort + port + "\n"
		}
	}
	if word.Set(`pgrep pidof pkill killall`).Has(d.name) {
		targets = eachOperand(a, func(pattern string) string { return effect.ByName + strings.Join(strings.Fields(pattern), `\s`) })
		if targets == "" && a.has("-P -F --parent --pidfile") {
			return word.Name + "\n"
		}
	}
	if targets == "" {
		return word.Unknown + "\n"
	}
	return targets
}

// trailing handles a program that runs the command after its "--" or "-c".
func (d *description) trailing(a arguments) {
	if at := slices.IndexFunc(a.all, word.Set(`-- -c --command`).Has); at >= 0 && at+2 == len(a.all) {
		d.script(a.all[at+1])
	} else if at+1 < len(a.all) && at >= 0 {
		d.wrapped(asTool, a.all[at+1:])
	}
}

// make handles programs that take targets and NAME=value settings.
func (d *description) make(a arguments) {
	installs, placed := false, false
	for _, o := range a.operands {
		name, value, isSetting := strings.Cut(o.text, "=")
		switch {
		case !isSetting:
			d.take(asTask, o.text)
			installs = installs || word.Set(`install uninstall install-strip altinstall`).Has(name)
		case word.Set(`DESTDIR PREFIX prefix`).Has(name):
			d.take(asWork, value)
			placed = true
		case name == "SHELL" || strings.Contains(value, "$(shell") || strings.ContainsAny(value, ";`") || strings.Contains(value, "&&"):
			d.unclear("changes what its recipes run")
		case word.Set(`CC CXX LD AR RM MAKE GO PYTHON`).Has(name) && strings.Contains(value, " "):
			d.script(value)
		}
	}
	if installs && !placed {
		d.risk(outcomes["installs"])
	}
	if slices.Contains(a.values("-f --file"), "-") || a.has("--eval -E") {
		d.unclear("runs recipes that are not in a file")
	}
}
