package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// means are the layers of the sandbox. Each one named must be in place, or no command starts.
type means struct {
	// ABI is the version of Landlock to use.
	ABI int
	// Filter says that there is a seccomp filter.
	Filter bool
	// These say what the filter refers to a supervisor. Files stands for files' attributes, and for terminals.
	Signals, Sockets, Ports, Files bool
}

func (m means) supervised() bool { return m.Signals || m.Sockets || m.Ports || m.Files }

// candidates are the means to try, strongest first.
func candidates() []means { return candidatesAt(abi()) }

func candidatesAt(abi int) []means {
	signals := abi < abiScopes
	return slices.Compact([]means{
		{abi, true, signals, abi < abiSockets, true, true},
		{abi, true, signals, false, false, true},
		{abi, true, signals, false, false, false},
		{abi, true, false, false, false, false},
		{abi, abi < abiTruncate, false, false, false, false},
	})
}

func (m means) strength() Strength {
	s := Strength{By: fmt.Sprint("Landlock ABI ", m.ABI)}
	if m.Filter {
		s.By += " and seccomp"
	}
	if m.ABI < abiScopes && !m.Signals {
		s.Gaps = append(s.Gaps, "signals to your other processes")
	}
	switch {
	case m.Sockets:
	case m.ABI < abiScopes:
		s.Gaps = append(s.Gaps, "connections to unix sockets, named and abstract")
	case m.ABI < abiSockets:
		s.Gaps = append(s.Gaps, "connections to named unix sockets")
	}
	if !m.Ports {
		s.Gaps = append(s.Gaps, "connections to pier's own port")
	}
	if !m.Files {
		s.Gaps = append(s.Gaps, "changes to the modes, owners and times of your other files", "reading your other terminals")
	}
	if !m.Filter {
		s.Gaps = append(s.Gaps, "use of the kernel's keyrings", "typing into your terminal", "changes to your other processes' limits", "changes to your files' flags")
	}
	return s
}

// self is this program, even once its file has been replaced.
const self = "/proc/self/exe"

func wardenCommand(*Walls) *exec.Cmd {
	return &exec.Cmd{Path: self, Args: []string{wardenName, wardenFlag}}
}

// adoptOrphans keeps whatever a command starts among this process's descendants.
func adoptOrphans() { _ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) } // it cannot fail since Linux 3.4

func mayHaveChildren() bool {
	return !errors.Is(unix.Waitid(unix.P_ALL, 0, new(unix.Siginfo), unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil), unix.ECHILD)
}

// confineThread confines the calling thread for good, and whatever that starts. The other threads stay outside,
// where a command cannot signal them, and supervise. They share its memory, so nothing may trace it.
func confineThread(walls Walls, m means) error {
	if m.Sockets || m.Ports || m.Files {
		if err := canLookIntoCallers(); err != nil {
			return err
		}
	}
	if m.Sockets || m.Ports {
		if err := canConnectForOthers(); err != nil {
			return err
		}
	}
	m.Ports = m.Ports && len(walls.Closed) > 0 // or every connection would be slower for nothing
	var sockets []string
	for _, path := range walls.Sockets {
		if path, err := filepath.EvalSymlinks(path); err == nil { // now, before a command can make it a link
			sockets = append(sockets, path)
		}
	}
	walls.Sockets = sockets
	guardsTerminals := m.Files && walls.At(terminals) == Write
	if guardsTerminals {
		walls.Paths = maps.Clone(walls.Paths)
		walls.Paths[terminals] = Hidden
	}
	rules, err := newRuleset(walls, m.ABI)
	if err != nil {
		return err
	}
	defer rules.close()
	if guardsTerminals { // or `> /dev/stderr` would fail in a command's own
		err = rules.add(terminals, unix.LANDLOCK_ACCESS_FS_WRITE_FILE)
	}
	err = cmp.Or(err, unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0), unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), dropCapabilities(), rules.enforce())
	if err != nil || !m.Filter {
		return err
	}
	listener, err := install(filterFor(m), m.supervised())
	if err == nil && m.supervised() {
		go supervisor{listener, walls}.start()
	}
	return err
}

// dropCapabilities leaves root those that only concern files and users, which the walls bound all the same.
func dropCapabilities() error {
	const kept = 1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER | 1<<unix.CAP_FSETID |
		1<<unix.CAP_SETUID | 1<<unix.CAP_SETGID | 1<<unix.CAP_NET_BIND_SERVICE |
		1<<unix.CAP_KILL // for a job that has switched users
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var has [2]unix.CapUserData
	err := unix.Capget(&header, &has[0])
	if err == nil {
		left := [2]unix.CapUserData{{Effective: has[0].Effective & kept, Permitted: has[0].Permitted & kept}}
		err = unix.Capset(&header, &left[0])
	}
	if err != nil {
		return fmt.Errorf("drop capabilities: %w", err)
	}
	return nil
}
