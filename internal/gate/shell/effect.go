// Package shell says what a command line runs, reads and writes, without running it.
//
// It interprets the line abstractly. Variables, the working folder and functions are followed along
// every path through the control flow; what only the run can tell is a placeholder of package word.
// What each program does with its arguments comes from package program. Whatever cannot be followed
// is reported as Unclear, never left out.
package shell

// Kind is one sort of thing that a command does.
type Kind uint8

// The kinds of effect, with what Effect.Target holds for each.
const (
	Mention Kind = iota // a path that is listed or handed to a program, but not shown
	Read                // a path whose content is read
	Write               // a path that is created or changed
	Delete              // a path that is removed or moved away
	Work                // the folder in which a program runs that may change things
	Connect             // the host:port of a request
	Signal              // a process: its id, "name:PATTERN", "port:NUMBER" or Parent
	Risk                // what the command does that is hard to undo, as in "pushes to a remote"
	Control             // what the command does to pier itself
	Unclear             // why the command cannot be understood
)

// Parent stands for the id of the process that started the shell.
const Parent = "parent"

// Effect is one thing that a command does.
//
// A path is absolute or relative to the folder in which the line starts. It is not cleaned, since
// ".." after a link depends on the disk, and it may hold globs and placeholders.
type Effect struct {
	Kind   Kind
	Target string
	Tree   bool // everything below the path is affected too
}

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
	Effects []Effect
}

// Start describes where a line begins to run.
type Start struct {
	Dir, Home, Temp string
	// Stat reports whether a path, written as in an Effect, exists and whether it is a folder.
	Stat func(path string) (exists, isDir bool)
}
