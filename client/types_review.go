package client

import "time"

// Run is the record of one row's work, for review. An undo or a rewind has one too, with an id such as undo-1.
type Run struct {
	RowID      string       `json:"rowId"`
	Text       string       `json:"text" doc:"The start of the row's text."`
	Task       string       `json:"task,omitempty" doc:"The row whose message began the task that this is part of."`
	Outcome    string       `json:"outcome" enum:"running,done,failed,stopped,interrupted"`
	Detail     string       `json:"detail,omitempty" doc:"The end of the reply, a command's output or the error."`
	StartedAt  time.Time    `json:"startedAt"`
	DurationMs int64        `json:"durationMs"`
	Cost       float64      `json:"cost"`
	Files      []FileChange `json:"files,omitempty"`
	Omitted    int          `json:"omitted,omitempty" doc:"How many more files changed, past the limit of 2,000."`
	Allowed    int          `json:"allowed"`
	Denied     int          `json:"denied"`

	Checkpoints *Checkpoints `json:"checkpoints,omitempty" doc:"Absent if the row only read, or if none could be taken."`
	Untracked   string       `json:"untracked,omitempty" doc:"Why the row's changes, or some of them, were not recorded."`
	Remarks     []string     `json:"remarks,omitempty" doc:"What else to know about its list of files."`
	Commit      string       `json:"commit,omitempty" doc:"The commit that a /commit row made."`

	Undoes        []string `json:"undoes,omitempty" doc:"The rows that this undo or rewind took out whole."`
	Aside         *Aside   `json:"aside,omitempty" doc:"Set if this undo set a task aside."`
	UndoneBy      string   `json:"undoneBy,omitempty"`
	Conversations []string `json:"conversations,omitempty" doc:"For a rewind, pi's files before it. An empty name is a conversation that had no file yet."`
}

// Checkpoints are git trees of the folder. `git diff BEFORE AFTER` shows what a row changed.
type Checkpoints struct {
	Repository string    `json:"repository" doc:"The git data that holds them."`
	Before     string    `json:"before"`
	After      string    `json:"after,omitempty" doc:"Absent while the row writes."`
	Origin     string    `json:"origin,omitempty" doc:"For a row that went on after a break, the folder at its start. Before then also has what others changed in the break."`
	At         time.Time `json:"at" doc:"When the first was taken."`
	LeftOut    []string  `json:"leftOut,omitempty" doc:"What the first lacks for its size."`

	Discarded   []string          `json:"discarded,omitempty" doc:"The folder before each time that the agent discarded changes unasked."`
	Nested      map[string]string `json:"nested,omitempty" doc:"A mark of the state of each submodule and nested repository, at the first."`
	NestedAfter map[string]string `json:"nestedAfter,omitempty" doc:"The same at the second."`
}

// RunPage is one page of runs, newest first. Its files carry no diffs.
type RunPage struct {
	Runs       []Run     `json:"runs"`
	NextCursor string    `json:"nextCursor,omitempty"`
	Totals     RunTotals `json:"totals" doc:"Of all the session's runs that are kept, not only this page's."`
}

// RunTotals sums up the runs of rows. Its lines leave out those that are undone.
type RunTotals struct {
	Runs       int     `json:"runs"`
	Done       int     `json:"done"`
	Denied     int     `json:"denied" doc:"Calls."`
	Cost       float64 `json:"cost"`
	DurationMs int64   `json:"durationMs"`
	Added      int     `json:"added"`
	Removed    int     `json:"removed"`
}

// FileChange is what happened to one file.
type FileChange struct {
	Path      string `json:"path"`
	From      string `json:"from,omitempty" doc:"The earlier path of a file that was renamed."`
	Status    string `json:"status" enum:"added,modified,deleted,renamed"`
	Added     int    `json:"added"`
	Removed   int    `json:"removed"`
	Diff      string `json:"diff,omitempty" doc:"A unified diff."`
	Truncated bool   `json:"truncated,omitempty"`
}

// FolderDiff is a folder's uncommitted work or, in a session's own worktree, all that it has beyond its base.
type FolderDiff struct {
	Git     bool         `json:"git" doc:"False when the folder is not in a git repository."`
	Branch  string       `json:"branch,omitempty"`
	Base    string       `json:"base,omitempty" doc:"What a worktree is compared with."`
	Files   []FileChange `json:"files"`
	Omitted int          `json:"omitted,omitempty" doc:"How many more files changed, past the limit of 2,000."`
	Remarks []string     `json:"remarks,omitempty"`
}

// TaskDiff is what the runs of one task have changed together.
type TaskDiff struct {
	Files   []FileChange `json:"files,omitempty"`
	Omitted int          `json:"omitted,omitempty" doc:"How many more files changed, past the limit of 2,000."`
	Remarks []string     `json:"remarks,omitempty"`
}

// Undo says how to take a row's changes out.
type Undo struct {
	Path  string `json:"path,omitempty" doc:"Only this one of the row's files."`
	Task  bool   `json:"task,omitempty" doc:"The whole task that the row began, with its steers and whatever its checks wrote."`
	Agent bool   `json:"agent,omitempty" doc:"On a conflict, hand the job to the agent instead of refusing."`
}

// Undone is the result of an undo or a rewind. If it has neither a run nor a row, there was nothing to change.
type Undone struct {
	Run      *Run     `json:"run,omitempty" doc:"Its record, without diffs. Undoing that brings everything back."`
	HandedTo string   `json:"handedTo,omitempty" doc:"After a conflict, the row that asks the agent."`
	Again    []string `json:"again,omitempty" doc:"After a rewind, the rows that it took out, oldest first, for queueing them again."`
}

// Worktree is a session's own working tree.
type Worktree struct {
	Path    string `json:"path"`
	Project string `json:"project" doc:"The folder that it was made from."`
	Branch  string `json:"branch"`
	Base    string `json:"base" doc:"The branch or commit that it began from."`
	Removed bool   `json:"removed,omitempty" doc:"Archiving has removed it, as it held nothing unmerged."`
}

// Merge says how to bring a worktree's work into the branch that it began from.
type Merge struct {
	Squash  bool   `json:"squash,omitempty" doc:"Make one commit of it."`
	Message string `json:"message,omitempty" doc:"For the commits that this makes. The session's title unless set."`
	Into    string `json:"into,omitempty" doc:"Another branch than the base."`
	Agent   bool   `json:"agent,omitempty" doc:"On a conflict, have the agent resolve it in the worktree instead of refusing."`
}

// Merged is the result of a merge. If it has neither a commit nor a row, there was nothing to merge.
type Merged struct {
	Into     string       `json:"into"`
	Commit   string       `json:"commit,omitempty" doc:"What that branch is at now."`
	Files    []FileChange `json:"files,omitempty" doc:"Without diffs."`
	Omitted  int          `json:"omitted,omitempty"`
	Remarks  []string     `json:"remarks,omitempty"`
	HandedTo string       `json:"handedTo,omitempty" doc:"After a conflict, the row that asks the agent."`
}
