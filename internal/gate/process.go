package gate

import (
	"cmp"
	"net"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pier/pier/internal/gate/effect"
	"github.com/pier/pier/internal/gate/program"
	"github.com/pier/pier/internal/gate/word"
)

// isOwnAddress reports whether a request to host:port may reach this pier.
func (env Env) isOwnAddress(address string) bool {
	host, port, _ := net.SplitHostPort(address)
	return slices.ContainsFunc(env.OwnAddrs, func(own string) bool {
		ownHost, ownPort, _ := net.SplitHostPort(own)
		everywhere := ownHost == "" || net.ParseIP(ownHost).IsUnspecified()
		return port == ownPort && (everywhere || strings.EqualFold(host, ownHost) || !word.Known(host) ||
			program.IsLocalHost(host) && program.IsLocalHost(ownHost))
	})
}

// isOwnProcess reports whether a signal to the target may reach pier or the pi that it hosts.
func (env Env) isOwnProcess(target string) bool {
	if port, ok := strings.CutPrefix(target, effect.ByPort); ok {
		return env.isOwnAddress(net.JoinHostPort(word.Unknown, port))
	}
	if pattern, ok := strings.CutPrefix(target, effect.ByName); ok {
		return selects(pattern, "pier", "pier serve", "pi")
	}
	pid := strconv.Itoa(cmp.Or(env.OwnPID, os.Getpid()))
	return target == effect.Parent || target == "-1" || strings.TrimPrefix(target, "-") == pid
}

// signalHazard says why a signal is on the built-in list, or returns "".
func signalHazard(target string) string {
	pattern, byName := strings.CutPrefix(target, effect.ByName)
	if target == "1" || strings.Contains(target, word.Unknown) || byName && (!word.Known(pattern) || selects(pattern, "node", "python", "python3", "java", "bash", "sshd",
		"systemd", "dockerd", "postgres", "mysqld", "nginx", "tmux")) {
		return "ends processes that it did not start"
	}
	return ""
}

// selects reports whether a pattern, read as pkill reads it, selects one of the names.
func selects(pattern string, names ...string) bool {
	re, err := regexp.Compile("(?i)" + pattern)
	return err == nil && slices.ContainsFunc(names, func(name string) bool {
		at := re.FindStringIndex(name)
		return at != nil && at[0] < len(strings.Fields(name)[0])
	})
}
