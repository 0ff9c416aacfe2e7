// Package shell says what a command line runs, reads and writes, without running it.
//
// It interprets the line abstractly. Variables, the working folder and functions are followed along
// every path through the control flow; what only the run can tell is a placeholder of package word.
// What each program does with its arguments comes from package program. Whatever cannot be followed
// is reported as Unclear, never left out.
package shell

import (
	"github.com/pier/pier/internal/gate/effect"
	"github.com/pier/pier/internal/gate/program"
)

// MaxExact is the most bytes that Command.Exact has.
const MaxExact = 2000

// Command is one simple command of a line, or the redirections of one statement.
type Command struct {
	// Text is the program and its expanded arguments. It is empty for redirections.
	Text string
	// Plain is Text without the program's folder and the options before its subcommand.
	Plain string
	// Local says that the program was named by a path outside the system's folders, so that Plain
	// may name a different program.
	Local bool
	// Wrapper is the Text of the outermost command that runs this one as its arguments.
	Wrapper string
	// Parent is the place in the list, counted from 1, of the command that runs this one; or 0.
	Parent int
	// Exact is the outermost such command, or else this one, as a line of its own: with its folder,
	// variables and input. It is empty if the rest of the line has a say in what it does.
	Exact string
	// Env lists the variables that the line has set for the command.
	Env []string
	program.Standing
	Effects []effect.Effect
}

// Start describes where a line begins to run.
type Start struct {
	Dir, Home, Temp string
	// Stat reports whether a path, written as in an Effect, exists and whether it is a folder.
	Stat func(path string) (exists, isDir bool)
	// IsPier, if set, reports whether such a path holds pier's program.
	IsPier func(path string) bool
}
