package standalone

import (
	"slices"

	"golang.org/x/term"
)

// flagsOf leaves out what follows --, which is a message.
func flagsOf(args []string) []string {
	if end := slices.Index(args, "--"); end >= 0 {
		return args[:end]
	}
	return args
}

// modeOf returns the last --mode, which is the one that counts in pi.
func modeOf(args []string) (mode string) {
	flags := flagsOf(args)
	for i := 1; i < len(flags); i++ {
		if flags[i-1] == "--mode" {
			mode = flags[i]
		}
	}
	return mode
}

func isRPC(args []string) bool { return modeOf(args) == "rpc" }

// isSubcommand reports whether the arguments name one of pi's own commands,
// which start no agent. pi knows them only in first place, so the bridge's
// flag would turn them into a prompt.
func isSubcommand(args []string) bool {
	commands := []string{"install", "remove", "uninstall", "update", "list", "config", "auth", "mcp"}
	return len(args) > 0 && slices.Contains(commands, args[0])
}

// isHeadless reports whether pi will do without its terminal.
func (o Options) isHeadless() bool {
	flags := flagsOf(o.Args)
	return isRPC(flags) || modeOf(flags) == "json" || slices.Contains(flags, "--print") || slices.Contains(flags, "-p") ||
		!term.IsTerminal(int(o.Stdin.Fd())) || !term.IsTerminal(int(o.Stdout.Fd()))
}
