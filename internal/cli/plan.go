package cli

import "github.com/pier/pier/client"

// planFlags add rows around each task of a plan.
type planFlags struct {
	Verify    string `env:"-" placeholder:"COMMAND" help:"Check each task with this, and have the agent repair until it passes."`
	Tries     *int   `env:"-" placeholder:"N" help:"With --verify, the most repairs of a task, if not 3."`
	Commit    bool   `env:"-" help:"Commit each task that passed."`
	Fresh     bool   `env:"-" help:"Start each task in a new conversation."`
	KeepGoing bool   `env:"-" help:"Set a task aside if it cannot be finished, and go on."`
}

func (f planFlags) options() client.PlanOptions {
	return client.PlanOptions{Verify: f.Verify, Tries: f.Tries, Commit: f.Commit, Fresh: f.Fresh, KeepGoing: f.KeepGoing}
}

// Validate is called by the parser, for every command that has these flags.
func (f planFlags) Validate() error {
	switch {
	case f.Tries == nil:
		return nil
	case f.Verify == "":
		return usagef("--tries needs --verify")
	case *f.Tries < 0 || *f.Tries > 100:
		return usagef("--tries must be from 0 to 100")
	}
	return nil
}
