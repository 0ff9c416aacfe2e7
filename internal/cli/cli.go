// Package cli is pier's command line.
//
// A command is a struct, whose tags tell kong its arguments and flags.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/pier/pier/internal/cli/terminal"
)

// runner is a command that has no subcommands.
type runner interface {
	// Run gets a context that no signal ends: a command that must tidy up asks for signals itself.
	Run(context.Context, *console) error
}

// commands lists pier's commands, in the order of its help.
type commands struct {
	Serve      serveCommand      `cmd:"" default:"withargs" help:"Serve the page and the API. This is the default command."`
	Demo       demoCommand       `cmd:"" help:"Serve a scratch project with a scripted model, so that no API key is needed."`
	Run        runCommand        `cmd:"" help:"Run a plan file to its end. It needs no server."`
	Schedule   scheduleCommand   `cmd:"" help:"Run plans at set times."`
	Pi         piCommand         `cmd:"" passthrough:"" help:"Run pi itself, with the gate, plans and ask. Every argument goes to pi."`
	Acp        acpCommand        `cmd:"" help:"Work from an editor, through the Agent Client Protocol."`
	Migrate    migrateCommand    `cmd:"" help:"Move the data folder into PostgreSQL, for several machines."`
	Backup     backupCommand     `cmd:"" help:"Copy pier's database, even while it runs."`
	Pair       pairCommand       `cmd:"" help:"Show a one-time link and QR code that sign a device in."`
	Devices    devicesCommand    `cmd:"" help:"List or revoke the browsers that are signed in."`
	Doctor     doctorCommand     `cmd:"" help:"Check Node, pi, its models, the sandbox, the settings and the database."`
	Version    versionCommand    `cmd:"" help:"Print pier's version."`
	Completion completionCommand `cmd:"" help:"Print the script that completes pier's commands in a shell."`
	Complete   completeCommand   `cmd:"" hidden:""`

	New     newCommand     `cmd:"" group:"Sessions" help:"Start a session in this folder."`
	Ls      lsCommand      `cmd:"" group:"Sessions" help:"List or search sessions."`
	Status  statusCommand  `cmd:"" group:"Sessions" help:"Describe a session."`
	Send    sendCommand    `cmd:"" group:"Sessions" help:"Send a message."`
	Steer   steerCommand   `cmd:"" group:"Sessions" help:"Redirect the run under way."`
	Queue   queueCommand   `cmd:"" group:"Sessions" help:"Show and change the queue."`
	Watch   watchCommand   `cmd:"" group:"Sessions" help:"Show a session's work as it happens."`
	Stop    stopCommand    `cmd:"" group:"Sessions" help:"Stop the run and park the queue. No row is lost."`
	Jobs    jobsCommand    `cmd:"" group:"Sessions" help:"List or end what a session has left running."`
	Set     setCommand     `cmd:"" group:"Sessions" help:"Change a session's mode, model, budget and the like."`
	Models  modelsCommand  `cmd:"" group:"Sessions" help:"List the models that a session can use."`
	Rename  renameCommand  `cmd:"" group:"Sessions" help:"Change a session's title."`
	Fork    forkCommand    `cmd:"" group:"Sessions" help:"Copy a conversation into a new session."`
	Archive archiveCommand `cmd:"" group:"Sessions" help:"Stop a session and its jobs, and put it away. A worktree with nothing unmerged goes too."`

	Inbox   inboxCommand   `cmd:"" group:"Approvals" help:"Show what needs you, across sessions."`
	Approve approveCommand `cmd:"" group:"Approvals" help:"Say yes to a tool call or a plan."`
	Deny    denyCommand    `cmd:"" group:"Approvals" help:"Say no to a question."`
	Answer  answerCommand  `cmd:"" group:"Approvals" help:"Answer a question with a text or an option."`
	Retry   retryCommand   `cmd:"" group:"Approvals" help:"Run once a command that was denied because nobody answered."`
	Dismiss dismissCommand `cmd:"" group:"Approvals" help:"Take such a call out of the inbox, or a task that was set aside."`
	Gate    gateCommand    `cmd:"" group:"Approvals" help:"Try the gate on a command."`
	Trace   traceCommand   `cmd:"" group:"Approvals" help:"Show the gate's verdicts."`

	Report   reportCommand   `cmd:"" group:"Results" help:"Show what became of each task, and what needs you."`
	Review   reviewCommand   `cmd:"" group:"Results" help:"Show each row's outcome, cost and changed files."`
	Diff     diffCommand     `cmd:"" group:"Results" help:"Show the uncommitted work in a session's folder, or all that its worktree has."`
	Repair   repairCommand   `cmd:"" group:"Results" help:"Hand the check that parked the queue to the agent, and go on."`
	Undo     undoCommand     `cmd:"" group:"Results" help:"Take one row's changes out of the folder, and keep all later work."`
	Rewind   rewindCommand   `cmd:"" group:"Results" help:"Return the folder and the conversation to just before a row."`
	Restore  restoreCommand  `cmd:"" group:"Results" help:"Take up a task that was set aside."`
	Merge    mergeCommand    `cmd:"" group:"Results" help:"Bring a worktree's work into the branch that it began from."`
	Messages messagesCommand `cmd:"" group:"Results" help:"List the messages of a transcript."`
	Export   exportCommand   `cmd:"" group:"Results" help:"Print a whole transcript."`
}

// exitCode, returned by a command, ends pier with that status and no message.
type exitCode int

const (
	exitFailed exitCode = 1
	exitUsage  exitCode = 2
	exitParked exitCode = 3
)

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

// usageError is a mistake in the arguments that only the command can see.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Main runs the command that args name, and returns the exit status.
func Main(args []string) int {
	con := &console{os.Stdin, os.Stdout, os.Stderr}
	unsetEmptyVariables()
	chosen, err := parse(args)
	if err == nil {
		err = chosen.Run(context.Background(), con)
	}
	return conclude(con, err)
}

// unsetEmptyVariables lets NAME= stand for the default, as in unit and compose
// files. Otherwise an empty PIER_DATA_DIR would name the present folder.
func unsetEmptyVariables() {
	for _, pair := range os.Environ() {
		if name, value, _ := strings.Cut(pair, "="); value == "" && strings.HasPrefix(name, "PIER_") {
			_ = os.Unsetenv(name) // fails only for a malformed name
		}
	}
}

func conclude(con *console, err error) int {
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	fmt.Fprintln(con.err, "pier:", terminal.Clean(err.Error())) // it may quote the agent
	if _, ok := errors.AsType[usageError](err); ok {
		return int(exitUsage)
	}
	return int(exitFailed)
}
