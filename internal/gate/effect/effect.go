// Package effect names the things that a tool call can do.
package effect

// Kind is one sort of thing that a call does. Those up to Read change nothing, and those up to Work
// are about a path.
type Kind uint8

// The kinds of effect, with what Effect.Target holds for each.
const (
	Mention Kind = iota // a path that is listed or handed to a program, but not shown
	Read                // a path whose content is read
	Write               // a path that is created or changed
	Delete              // a path that is removed or moved away
	Work                // the folder in which a program runs that may change things
	Connect             // the host:port of a request
	Signal              // a process: its id, ByName and a pattern, ByPort and a number, or Parent
	Risk                // what the call does that is hard to undo, as in "pushes to a remote"
	Control             // what the call does to pier itself
	Unclear             // why the call cannot be understood
)

// The ways to name a process whose id is not known yet.
const (
	Parent = "parent" // the process that started the shell
	ByName = "name:"
	ByPort = "port:"
)

// Effect is one thing that a call does.
//
// A path is absolute or relative to the folder in which the call starts. It is not cleaned, since
// ".." after a link depends on the disk, and it may hold globs and the placeholders of package word.
type Effect struct {
	Kind   Kind
	Target string
	Tree   bool // everything below the path is affected too
	// Amends says that a write keeps what the file holds, or tells the conversation what it takes out.
	Amends bool
	// From is the path of which a write is a copy. It may be a folder or a glob.
	From string
	// Contained says that the effect is no reason to ask where the sandbox holds.
	Contained bool
}

// OnPath reports whether the target is a path.
func (e Effect) OnPath() bool { return e.Kind <= Work }

// The risks that both the shell and programs give rise to.
const (
	RunsFetched     = "runs code that was downloaded or decoded"
	OpensConnection = "opens a shell or a raw connection to another machine"
)

// Loss is which changes of a file a git command throws away.
type Loss uint8

// The losses.
const (
	Unstaged    Loss = iota // it becomes as in the index
	Uncommitted             // it becomes as in HEAD, in the index too
	Untracked               // it is removed, unless git tracks or ignores it
)

// Discard is a git command that throws away uncommitted changes, and does nothing else.
type Discard struct {
	What Loss
	// Folder is where git runs, and Paths are its pathspecs.
	Folder string
	Paths  []string
	// MayBeCommit says that git would take the first path for a commit, if there is one of that name.
	MayBeCommit bool
}
