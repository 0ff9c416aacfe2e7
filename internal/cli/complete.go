package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/cli/follow"
	"github.com/pier/pier/internal/config/datadir"
)

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (*completionCommand) Help() string {
	return `Add one of these to your shell's start-up file.

    eval "$(pier completion bash)"
    eval "$(pier completion zsh)"
    pier completion fish | source`
}

// Each script passes the words up to the cursor, and offers files if pier has nothing.
var completionScripts = map[string]string{
	"bash": `_pier() {
  local IFS=$'\n'
  COMPREPLY=($(pier complete -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null))
}
complete -o default -F _pier pier`,
	"zsh": `_pier() {
  local -a found=(${(f)"$(pier complete -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
compdef _pier pier`,
	"fish": `function __pier
  set -l word (commandline -ct)
  set -l found (pier complete -- (commandline -opc)[2..] "$word" 2>/dev/null)
  if set -q found[1]; printf '%s\n' $found; else; __fish_complete_path "$word"; end
end
complete -c pier -f -a '(__pier)'`,
}

func (c *completionCommand) Run(_ context.Context, con *console) error {
	_, err := fmt.Fprintln(con.out, completionScripts[c.Shell])
	return err
}

// completeCommand prints what the last of the words may become.
type completeCommand struct {
	Words []string `arg:""`
}

func (c *completeCommand) Run(ctx context.Context, con *console) error {
	typed, last := c.Words[:len(c.Words)-1], c.Words[len(c.Words)-1]
	for _, word := range candidates(ctx, con, newParser(&commands{}).Model.Node, typed, last) {
		if word != "" && strings.HasPrefix(word, last) {
			fmt.Fprintln(con.out, word)
		}
	}
	return nil
}

func candidates(ctx context.Context, con *console, node *kong.Node, typed []string, last string) (words []string) {
	var awaited *kong.Value // the value that the last flag still needs
	arguments, session := 0, os.Getenv("PIER_SESSION")
	for _, word := range typed {
		switch next := child(node, word); {
		case awaited != nil && word == "=": // bash splits --flag=value
		case awaited != nil:
			if awaited.Name == "session" {
				session = word
			}
			awaited = nil
		case strings.HasPrefix(word, "-"):
			awaited = valueOf(node, word)
		case next != nil:
			node = next
		default:
			arguments++
		}
	}
	switch {
	case awaited != nil && awaited.Name == "session":
		return sessionIDs(ctx, con)
	case awaited != nil:
		return awaited.EnumSlice()
	case strings.HasPrefix(last, "-"):
		for _, flag := range flagsOf(node) {
			words = append(words, "--"+flag.Name)
		}
	case arguments == 0 && slices.Contains([]string{"review", "undo", "rewind"}, node.Name):
		return runIDs(ctx, con, session)
	case arguments < len(node.Positional):
		return node.Positional[arguments].EnumSlice()
	}
	for _, command := range node.Children {
		if !command.Hidden {
			words = append(words, command.Name)
		}
	}
	return words
}

func flagsOf(node *kong.Node) []*kong.Flag {
	if node.DefaultCmd != nil {
		node = node.DefaultCmd
	}
	return slices.Concat(node.AllFlags(true)...)
}

// keyPress limits a look-up, since a person has pressed Tab and waits. One that fails offers nothing.
const keyPress = 1500 * time.Millisecond

func flagsFromEnvironment() (f aloneFlags) {
	f.clientFlags = clientFlags{dataFlag{cmp.Or(os.Getenv("PIER_DATA_DIR"), datadir.Default())}, os.Getenv("PIER_URL"), os.Getenv("PIER_TOKEN")}
	f.Config, f.DB = os.Getenv("PIER_CONFIG"), os.Getenv("PIER_DB")
	return f
}

func sessionIDs(ctx context.Context, con *console) (ids []string) {
	ctx, cancel := context.WithTimeout(ctx, keyPress)
	defer cancel()
	f := flagsFromEnvironment()
	_ = f.visit(ctx, con, f.clientFlags, func(ctx context.Context, h host) error {
		page, err := h.Sessions(ctx, client.SessionQuery{})
		for _, s := range page.Sessions {
			ids = append(ids, follow.ShortID(s.SessionID))
		}
		return err
	})
	return ids
}

func runIDs(ctx context.Context, con *console, session string) (ids []string) {
	ctx, cancel := context.WithTimeout(ctx, keyPress)
	defer cancel()
	f := flagsFromEnvironment()
	f.Session = session
	runs, _ := fetch(ctx, con, f, func(ctx context.Context, t target) ([]client.Run, error) { return t.runs(ctx, 100) })
	for _, run := range runs {
		ids = append(ids, run.RowID)
	}
	return ids
}
