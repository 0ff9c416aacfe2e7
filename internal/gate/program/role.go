package program

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pier/pier/internal/gate/effect"
)

// role is what a program does with an operand or an option's value.
type role string

// The roles, by their names in the tables, whose README explains each.
const (
	asFlag    role = "flag"
	asText    role = "text"
	asMention role = "mention"
	asUse     role = "use"
	asRead    role = "read"
	asSearch  role = "search"
	asWrite   role = "write"
	asRewrite role = "rewrite"
	asDelete  role = "delete"
	asWork    role = "work"
	asFolder  role = "folder"
	asHost    role = "host"
	asTask    role = "task"
	asSetting role = "setting"
	asCode    role = "code"
	asScript  role = "script"
	asProgram role = "program"
	asWords   role = "words"
	asCommand role = "command"
	asTool    role = "tool"
	asRest    role = "rest"
)

var (
	// wrappingRoles take all the arguments from their own on.
	wrappingRoles = []role{asProgram, asWords, asCommand, asTool, asRest}
	singleRoles   = []role{
		asFlag, asText, asMention, asUse, asRead, asSearch, asWrite, asRewrite, asDelete, asWork,
		asFolder, asHost, asTask, asSetting, asCode, asScript,
	}
)

func (r role) check() error {
	if !r.wraps() && !slices.Contains(singleRoles, r) {
		return fmt.Errorf("%q is not a role", r)
	}
	return nil
}

// acts reports whether the role changes a file or runs something.
func (r role) acts() bool { return r == asWrite || r == asRewrite || r == asDelete || r == asScript }

func (r role) wraps() bool { return slices.Contains(wrappingRoles, r) }

// take records what a word does in a role.
func (d *description) take(r role, text string) {
	switch r {
	case asMention:
		if !strings.Contains(text, "\n") {
			d.touch(effect.Mention, text)
		}
	case asUse:
		d.use(text)
	case asRead:
		d.touch(effect.Read, text)
	case asSearch:
		d.touchTree(effect.Read, text)
	case asWrite:
		d.touch(effect.Write, text)
	case asRewrite:
		d.touchTree(effect.Write, text)
	case asDelete:
		d.touchTree(effect.Delete, text)
	case asWork:
		d.touch(effect.Work, text)
	case asHost:
		d.host(text)
	case asTask:
		d.task(text)
		d.use(text)
	case asSetting:
		d.gitSetting(text)
	case asScript:
		d.script(text)
	}
}

func (d *description) wrapped(r role, args []string) {
	switch r {
	case asWords:
		d.script(strings.Join(args, " "))
	case asProgram:
		d.execute(args[0], args[1:], false)
	case asTool:
		// A package may carry its version, as in prettier@3.
		name := args[0]
		if at := strings.LastIndexByte(name, '@'); at > 0 {
			name = name[:at]
		}
		if scope, program, ok := strings.Cut(name, "/"); ok && strings.HasPrefix(name, "@") {
			if name = program; program == "cli" {
				name = scope[1:]
			}
		}
		if strings.Contains(name, "://") || strings.HasPrefix(name, "github:") {
			d.risk(effect.RunsFetched)
		}
		d.run(append([]string{name}, args[1:]...)...).Provided = true
	case asCommand:
		d.run(args...)
	}
}
