package planfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/run/command"
	"github.com/pier/pier/queue"
)

// maxCheck is small, as every task gets a copy.
const maxCheck = 8 << 10

func checkOptions(o client.PlanOptions) error {
	switch blank := tidy(o.Verify) == ""; {
	case blank && o.Verify != "":
		return errors.New("verify needs a command")
	case len(o.Verify) > maxCheck:
		return fmt.Errorf("verify may hold at most %d bytes", maxCheck)
	case o.Tries == nil:
		return nil
	case blank:
		return errors.New("tries needs verify, the check to try again")
	case *o.Tries < 0 || *o.Tries > command.MostTries:
		return fmt.Errorf("tries must be from 0 to %d", command.MostTries)
	}
	return nil
}

func commandOf(row client.PlanRow) (queue.Command, bool) {
	return queue.ParseCommand(queue.Row{Text: row.Text})
}

func followUp(text string) client.PlanRow { return client.PlanRow{Lane: queue.FollowUp, Text: text} }

// span holds the rows of a task, from its message to its last steer, check or commit.
type span struct{ start, end int }

func tasks(rows []client.PlanRow) (all []span) {
	inRun := false
	for i, row := range rows {
		c, isCommand := commandOf(row)
		joins := inRun && queue.Row{Lane: row.Lane, Text: row.Text}.Steers()
		if belongs := joins || c.Traits().OfTask || strings.HasPrefix(row.Text, client.OwnPrefix); belongs && len(all) > 0 {
			all[len(all)-1].end = i + 1
		} else if !isCommand {
			all = append(all, span{i, i + 1})
		}
		inRun = joins || !isCommand
	}
	return all
}

func isNamed(name string) func(client.PlanRow) bool {
	return func(row client.PlanRow) bool {
		c, _ := commandOf(row)
		return c.Name == name
	}
}

// expand adds the rows that options stand for. talked says that a conversation comes before them.
func expand(rows []client.PlanRow, o client.PlanOptions, talked bool) []client.PlanRow {
	all, done := []client.PlanRow{}, 0
	for _, task := range tasks(rows) {
		between := rows[done:task.start]
		all = append(all, between...)
		if o.Fresh && talked && !slices.ContainsFunc(between, isNamed("new")) {
			all = append(all, followUp("/new"))
		}
		all = append(all, finish(slices.Clone(rows[task.start:task.end]), o)...)
		done, talked = task.end, true
	}
	all = append(all, rows[done:]...)
	if o.KeepGoing && len(all) > 0 {
		return slices.Concat([]client.PlanRow{followUp("/keep-going")}, all, []client.PlanRow{followUp("/keep-going off")})
	}
	return all
}

// finish gives a task the check and the commit that it lacks. No commit comes before the check.
func finish(task []client.PlanRow, o client.PlanOptions) []client.PlanRow {
	commit := slices.IndexFunc(task, isNamed("commit"))
	if commit < 0 {
		if commit = len(task); o.Commit {
			task = append(task, followUp("/commit"))
		}
	}
	check := tidy(o.Verify)
	isSame := func(row client.PlanRow) bool {
		line, _, isCheck := command.CheckOf(row.Text)
		return isCheck && line == check
	}
	if check == "" || slices.ContainsFunc(task, isSame) {
		return task
	}
	until := "/until " + check
	if o.Tries != nil {
		until = command.UntilRow(check, *o.Tries)
	}
	return slices.Insert(task, commit, followUp(until))
}
