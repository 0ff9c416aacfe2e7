package terminal

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/util/environ"
)

// ofOtherTerminal are the variables that describe the terminal in which pier was started.
var ofOtherTerminal = strings.Fields("COLUMNS LINES STY TMUX TMUX_PANE TERM_PROGRAM TERM_PROGRAM_VERSION SSH_TTY GPG_TTY")

// shellIn returns the user's shell, not yet started.
func shellIn(dir string, pairs []string) *exec.Cmd {
	pairs = slices.DeleteFunc(environ.WithoutSecrets(pairs), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains(ofOtherTerminal, name)
	})
	if cmp.Or(environ.Get(pairs, "LC_ALL"), environ.Get(pairs, "LC_CTYPE"), environ.Get(pairs, "LANG")) == "" {
		pairs = append(pairs, "LANG=C.UTF-8") // a service has no locale, and the screen reads UTF-8
	}
	pairs = append(pairs, "PWD="+dir, "TERM=xterm-256color", "COLORTERM=truecolor")
	bash, _ := exec.LookPath("bash") // there may be none
	shell := exec.Command(cmp.Or(environ.Get(pairs, "SHELL"), bash, "/bin/sh"))
	shell.Dir, shell.Env = dir, pairs
	return shell
}

// start starts a shell on a new pseudo-terminal, and returns its master.
func start(shell *exec.Cmd, size client.TerminalSize) (*os.File, error) {
	blocking, err := pty.StartWithSize(shell, &pty.Winsize{Cols: uint16(size.Cols), Rows: uint16(size.Rows)})
	if err != nil {
		return nil, err
	}
	defer blocking.Close()
	// Closing pty's own file would interrupt neither a read nor a write, and so would not hang up.
	fd, err := unix.FcntlInt(blocking.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err == nil {
		err = unix.SetNonblock(fd, true)
	}
	if err != nil {
		return nil, errors.Join(err, shell.Process.Kill(), shell.Wait())
	}
	return os.NewFile(uintptr(fd), "terminal"), nil
}

// setSize does what pty.Setsize does, but leaves the file non-blocking.
func setSize(master *os.File, size client.TerminalSize) error {
	raw, err := master.SyscallConn()
	if err != nil {
		return err
	}
	var refusal error
	err = raw.Control(func(fd uintptr) {
		refusal = unix.IoctlSetWinsize(int(fd), unix.TIOCSWINSZ, &unix.Winsize{Col: uint16(size.Cols), Row: uint16(size.Rows)})
	})
	return cmp.Or(err, refusal)
}
