package program

import (
	"path"
	"slices"
	"strings"

	"github.com/pier/pier/internal/gate/effect"
	"github.com/pier/pier/internal/gate/word"
)

// Inline code is not interpreted, only scanned: for calls that reach beyond its own process, and for
// paths. That catches the plain ways to do from a one-liner what the gate stops in the shell.
// The sandbox holds the commands that such code starts, its variables and its writes, but leaves the
// network, local databases and the folder open.
var (
	stringLiteral = lazy(`(?s)""".*?"""|'''.*?'''|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|` + "`[^`]*`" + `|(?m:^\s*(?:#|//)[^\n]*)`)
	reaching      = lazy(`(?:^|[^.\w])(?:system|exec|eval|socket|qx|syscall|fork|passthru|shell_exec|proc_open|fsockopen|getattr|Function)\b\s*[("'{/ $]|` +
		`\b(?:subprocess|pty|ctypes|socket\.socket|create_connection|Socket|TCPSocket|smtplib|ftplib|paramiko|boto3|__import__|import_module|Open3|execSync|execFileSync|spawnSync|spawn|popen|Popen)\b|%x[({\[]|` +
		`\.system\(\s*[^)\s]|\b(?:os|Kernel|Process|process|System|Deno|Bun)\.(?:system|cmd|shell|exec\w*|spawn\w*|kill\w*|fork|run|Command|\$)|\bfrom\s+os\s+import\b[^\n;]*(?:system|\*)`)
	sending      = lazy(`(?i)\b(?:requests|httpx|axios|session|http|client)\.(?:post|put|patch|delete|request)\b|\bNet::HTTP\b|\b(?:fetch|urlopen|Request)\s*\([^;\n]*(?:\b(?:method|body|data)\b|\.encode|,\s*b""|,\s*open)|\bHTTPS?Connection\b|\bhttps\.request\b|\b(?:Github|Octokit|WebClient|SendGridAPIClient)\(|\bstripe\.[\w.]+\.(?:create|modify|update|del\w*)\(|\b(?:upload_(?:file\w*|folder)|push_to_hub|put_?object)\(`)
	runsDownload = lazy(`(?:^|[^.\w])(?:exec|eval)\s*\([^;\n]*\b(?:urlopen|fetch|requests\.get)\(`)
	// testClient calls an application inside its own process.
	testClient = lazy(`\b(?:TestClient|test_client|APIClient|ASGITransport)\(`)
	secretCall = lazy(`\b(?:dotenv_values|get_password|get_secret_value)\(`)
	// The bulk operations of the common database libraries, and a call that is handed a query.
	erasingCall = lazy(`\.(?:objects|query)\b[^;\n]*\.(?:delete|update)\(|\b(?:delete_?[mM]any|drop_?(?:all|[dD]atabase|[cC]ollection|[tT]able)|(?:delete|destroy|update)_all|flush(?:all|db|All|Db))\b|::truncate\(`)
	queryCall   = lazy(`\.\$?(?:exec\w*|query\w*|raw|run)\(`)
	connectCall = lazy(`(?i)(?:connect\w*|create_engine|from_url|client|pool)\(`)
	pipedOpen   = lazy(`^.\s*-?\||\|-?\s*.$`)
	deleting    = lazy(`\b(?:rmtree|rmSync|rmdirSync|rm_rf|rm_r|remove_tree|removedirs|unlink\w*|rmdir|rimraf|os\.remove|File\.delete|Deno\.remove\w*)\b|\.rm\s*\(`)
	writing     = lazy(`(?i)write|append_?file|put_contents|\b(?:rename\w*|mkdir\w*|makedirs|chmod\w*|copy\w*|move|symlink\w*|truncate|touch|dump|to_csv|save\w*)\s*\(`)
	homeCall    = lazy(`\b(?:homedir|home|Dir\.home)\b|\bHOME\b`)
	envDump     = lazy(`\b(?:environ|process\.env|ENV)\s*(?:\)|$|\.(?:items|values|to_h|each)\b)`)
	opensAbove  = lazy(`(?:open|Path|Sync|File|write|mkdir|makedirs)\(\s*["']\.\./`)
	envCall     = lazy(`\b(?:environ|getenv|env|ENV)\b`)
)

const (
	reachingModules word.Set = `child_process node:child_process net node:net dgram execa shelljs`
	databaseURLs    word.Set = `postgres*://* mysql*://* mongodb*://* redis*://* amqp*://*`
)

// code scans a program that is given inline.
func (d *description) code(text string) {
	if strings.Contains(text, word.Fetched) {
		d.risk(effect.RunsFetched)
	} else if word.Wild(text) {
		d.unclear("runs code that is only known when it runs")
	}
	var literals []string
	ticksRun := word.Set(`perl ruby jruby rails php julia raku`).Has(d.name)
	reaches, holdsErasingQuery := false, false
	bare := stringLiteral().ReplaceAllStringFunc(text, func(literal string) string {
		reaches = reaches || ticksRun && (literal[0] == '`' || pipedOpen().MatchString(literal) && strings.Contains(text, "open"))
		holdsErasingQuery = holdsErasingQuery || erasingQuery().MatchString(literal)
		if !strings.Contains(literal, "\n") {
			literals = append(literals, strings.Trim(literal, "\"'`"))
		}
		return `""`
	})
	if runsDownload().MatchString(bare) {
		d.risk(effect.RunsFetched)
	}
	if reaches || reaching().MatchString(bare) || hasWord(literals, reachingModules) {
		d.contained(func() { d.unclear("has inline code that runs commands or opens connections") })
	}
	showsVariables := envCall().MatchString(bare) && (envDump().MatchString(bare) || slices.ContainsFunc(append(strings.FieldsFunc(bare, isNotName), literals...), isSecretName))
	if secretCall().MatchString(bare) || showsVariables && strings.Contains(text+d.Plain, "dotenv") {
		d.risk(outcomes["reveals"])
	} else if showsVariables {
		d.contained(func() { d.risk(outcomes["reveals"]) })
	}
	erases := erasingCall().MatchString(bare) || queryCall().MatchString(bare) && holdsErasingQuery
	if erases && !strings.Contains(text, ":memory:") {
		d.risk(outcomes["destroys"])
	}
	sends, remote := sending().MatchString(bare), !testClient().MatchString(bare)
	for _, literal := range literals {
		if strings.HasPrefix(literal, "http") && strings.Contains(literal, "://") && (sends || strings.Contains(bare, "(")) {
			l, _ := parseURL(literal)
			d.add(effect.Connect, l.address())
			remote = remote && !IsLocalHost(l.host)
		}
		if databaseURLs.Has(literal) && connectCall().MatchString(bare) {
			d.host(literal)
		}
	}
	if sends && remote {
		d.risk(outcomes["uploads"])
	}
	d.codePaths(text, bare, literals)
}

func isNotName(r rune) bool { return r != '_' && (r > 'z' || !isLetter(byte(r))) }

// codePaths records the strings of inline code that look like paths, as touched in the most
// far-reaching way that the code has calls for.
func (d *description) codePaths(text, bare string, literals []string) {
	usesHome := homeCall().MatchString(bare) || slices.Contains(literals, "HOME")
	climbs := opensAbove().MatchString(text) // otherwise "../x" is more likely an import in text that is edited
	reads := word.Set(`*open* *read* *Read* *load* *get_contents*`).Has(bare)
	deletes := deleting().MatchString(bare)
	writes := writing().MatchString(bare) || hasWord(literals, `w a wb ab w+ a+ r+ >*`)
	if usesHome && (deletes || writes) {
		d.contained(func() { d.take(asWrite, word.Join(d.Home, word.Name)) })
	}
	named := false
	for _, name := range literals {
		if name = strings.TrimLeft(name, "<>"); name == "~" || strings.HasPrefix(name, "~/") {
			name = d.Home + name[1:]
		} else if usesHome && strings.HasPrefix(strings.TrimPrefix(name, "/"), ".") {
			name = path.Join(d.Home, name)
		}
		top, _, _ := strings.Cut(strings.TrimPrefix(name, "/"), "/")
		isPath := strings.HasPrefix(name, d.Home) || strings.HasPrefix(name, d.Temp) || dataFolders.Has(top) || installedFolders.Has(top) || deletes
		if !path.IsAbs(name) {
			isPath = strings.Trim(name, "./") != "" && strings.ContainsAny(name, "./") || deletes && name != "fs" && name != ""
		}
		if !isPath || strings.ContainsAny(name, " (){};=,") {
			continue
		}
		switch named = true; {
		case deletes:
			d.take(asDelete, name)
		case writes && (path.IsAbs(name) || name[0] == '.' && !strings.HasPrefix(name, "./") && (name[1] != '.' || path.Ext(name) != "" || climbs)):
			d.contained(func() { d.take(asWrite, name) })
		case reads:
			d.take(asRead, name)
		}
	}
	if deletes && (!named || word.Set(`*cwd* *getcwd* *pwd*`).Has(bare)) {
		d.take(asDelete, word.Unknown)
	}
}
