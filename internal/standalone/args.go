package standalone

import "slices"

// isRPC reports whether the arguments put pi in RPC mode. As in pi, the last
// --mode counts, and what follows -- is a message.
func isRPC(args []string) (rpc bool) {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	for i := 1; i < len(args); i++ {
		if args[i-1] == "--mode" {
			rpc = args[i] == "rpc"
		}
	}
	return rpc
}

// isSubcommand reports whether the arguments name one of pi's own commands,
// which start no agent. pi knows them only in first place, so the bridge's
// flag would turn them into a prompt.
func isSubcommand(args []string) bool {
	commands := []string{"install", "remove", "uninstall", "update", "list", "config", "auth", "mcp"}
	return len(args) > 0 && slices.Contains(commands, args[0])
}

// isHeadless reports whether the arguments keep pi from opening its terminal.
func isHeadless(args []string) bool {
	return slices.Contains(args, "--mode") || slices.Contains(args, "--print") || slices.Contains(args, "-p")
}
