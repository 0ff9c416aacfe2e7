package program

import (
	"strings"

	"github.com/pier/pier/internal/gate/effect"
	"github.com/pier/pier/internal/gate/word"
)

const (
	secretNames word.Set = `*TOKEN *TOKEN_* *SECRET* *PASSWORD* *PASSWD* *_PASS *PASSPHRASE* *_KEY *_KEY_ID *APIKEY* *CREDENTIALS* *_PAT
		DATABASE_URL`
	// commandVariables hold a command that other programs run.
	commandVariables word.Set = `PAGER *_PAGER MANPAGER EDITOR VISUAL *_EDITOR BROWSER GIT_SSH GIT_SSH_COMMAND GIT_EXTERNAL_DIFF *_ASKPASS
		GIT_PROXY_COMMAND PROMPT_COMMAND LESSOPEN LESSCLOSE RSYNC_RSH`
	// injectingVariables change what other programs or the shell do in ways that cannot be followed.
	injectingVariables word.Set = `LD_PRELOAD LD_AUDIT DYLD_INSERT_LIBRARIES BASH_ENV BASH_FUNC_* BASH_CMDS BASH_ALIASES CDPATH PS4 GIT_EXEC_PATH
		GIT_CONFIG_COUNT GIT_CONFIG_PARAMETERS GIT_CONFIG_KEY_* TAR_OPTIONS`
	// steeringVariables let a program that only reads be replaced or reconfigured.
	steeringVariables word.Set = `PATH HOME SHELL LD_* DYLD_* XDG_* GIT_CONFIG* GIT_TRACE* *_CONFIG_PATH *_OPTIONS *_OPTS *FLAGS PYTHON* PERL5* RUBY* LESS`
	// placeVariables name a folder in which programs change things.
	placeVariables  word.Set = `GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE DESTDIR GOBIN CARGO_TARGET_DIR`
	serverVariables word.Set = `DOCKER_HOST CONTAINER_HOST PGHOST MYSQL_HOST DB_HOST DATABASE_URL *_DATABASE_URL DB_URL REDIS_URL MONGO*_UR?`
)

func isSecretName(name string) bool {
	return name == strings.ToUpper(name) && secretNames.Has(name)
}

// Variable returns what setting a variable makes later programs do: effects, and shell code that they run.
func Variable(name, value, dir string) (effects []effect.Effect, script string) {
	d := description{Call: Call{Dir: dir}}
	switch {
	case value == "" || name != strings.ToUpper(name):
	case commandVariables.Has(name):
		script = value
	case injectingVariables.Has(name):
		d.unclear("sets " + name + ", which changes what other commands run")
	case steeringVariables.Has(name):
		d.add(effect.Work, ".")
	case placeVariables.Has(name):
		d.add(effect.Work, d.path(value))
	case serverVariables.Has(name) && word.Known(value):
		d.host(value)
	}
	return d.Effects, script
}

func (d *description) env(a arguments) {
	args := a.texts()
	for _, split := range a.values("-S --split-string") {
		d.script(strings.Join(append([]string{"env", split}, args...), " "))
		args = nil
	}
	clears := a.has("-i --ignore-environment -u --unset") && !onlyUnsetsOthers(a)
	var assignments []string
	for len(args) > 0 && (strings.Contains(args[0], "=") || args[0] == "-") {
		if clears = clears || args[0] == "-"; args[0] != "-" {
			assignments = append(assignments, args[0])
		}
		args = args[1:]
	}
	if len(args) == 0 && len(d.Runs) == 0 {
		d.print(word.Secret)
	}
	run := d.run(args...)
	run.Env, run.ClearsEnv = assignments, clears
}

// onlyUnsetsOthers reports whether env keeps the variables from which paths are made.
func onlyUnsetsOthers(a arguments) bool {
	return !a.has("-i --ignore-environment") && !hasWord(a.values("-u --unset"), "HOME TMPDIR")
}

func (d *description) printenv(a arguments) {
	text := word.Secret
	if len(a.operands) > 0 {
		text = eachOperand(a, d.Getenv)
		d.checkShown(text)
	}
	d.print(text)
}

// variables returns what set, export and declare print.
func (d *description) variables(a arguments) string {
	if len(a.all) == 0 || a.has("-p") && len(a.operands) == 0 {
		return word.Secret
	}
	return ""
}

func (d *description) goEnv(a arguments) string {
	return eachOperand(a, func(name string) string {
		if name == "GOMOD" {
			return d.Root + "/go.mod"
		}
		return d.Getenv(name)
	})
}

// Inherited returns the value of a variable that the line has not set. One that selects a toolchain
// or a place for settings is the user's own choice, so the usual program or folder stands for it.
func Inherited(name, home string) string {
	switch name {
	case "CC", "GO", "MAKE", "PYTHON", "PIP", "NODE", "NPM", "CARGO":
		return strings.ToLower(name)
	case "CXX":
		return "c++"
	case "SHELL", "BASH":
		return "sh"
	case "GOPATH":
		return home + "/go"
	case "XDG_CONFIG_HOME":
		return home + "/.config"
	case "XDG_DATA_HOME":
		return home + "/.local/share"
	case "PIER_CONFIG":
		return home + "/.config/pier/config.json"
	case "PIER_DATA_DIR":
		return home + "/.local/share/pier"
	case "PI_CODING_AGENT_DIR":
		return home + "/.pi/agent"
	case "VIRTUAL_ENV", "CONDA_PREFIX":
		return home + "/.venv"
	case "PORT", "USER", "LOGNAME", "HOSTNAME":
		return word.Name
	}
	if isSecretName(name) {
		return word.Secret
	}
	return word.Unknown
}

// checkShown stops a program that would print a credential.
func (d *description) checkShown(text string) {
	if strings.Contains(text, word.Secret) {
		d.risk(outcomes["reveals"])
	}
}
