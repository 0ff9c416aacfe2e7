package session

import (
	"context"
	"errors"
	"slices"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/planfile"
	"github.com/pier/pier/queue"
)

// StagePlan adds the rows of a plan. A plan file is refused if it names a command that there is not.
func (s *Session) StagePlan(ctx context.Context, requestID string, plan client.Plan) (client.Staged, error) {
	served, err := s.queue.Served(ctx, requestID)
	if err != nil {
		return client.Staged{}, err
	}
	if !served {
		return s.stagePlan(ctx, requestID, plan, s.talked(), plan.Plan != "")
	}
	// A repeat must have the rows of the first time, when the session may have had no conversation.
	staged, err := s.stagePlan(ctx, requestID, plan, false, false)
	if err != nil && plan.Fresh {
		return s.stagePlan(ctx, requestID, plan, true, false)
	}
	return staged, err
}

func (s *Session) stagePlan(ctx context.Context, requestID string, plan client.Plan, talked, checkNames bool) (client.Staged, error) {
	read := planfile.Read
	if talked {
		read = planfile.ReadAfterConversation
	}
	preview, err := read(plan)
	if err != nil {
		return client.Staged{}, invalid("plan", "%v", err)
	}
	staged := client.Staged{OK: true, RowIDs: []string{}, Skipped: preview.Skipped}
	if len(preview.Rows) == 0 { // all is done
		return staged, nil
	}
	if checkNames {
		if err := s.checkNames(ctx, preview.Rows); err != nil {
			return client.Staged{}, err
		}
	}
	rows, scoped := make([]queue.Submission, len(preview.Rows)), plan.Commit && s.mayHaveOwnCommit(ctx)
	for i, row := range preview.Rows {
		if scoped && row.Text == "/commit" {
			row.Text = "/pier:commit"
		}
		rows[i] = queue.Submission{Lane: row.Lane, Text: row.Text}
	}
	staged.RowIDs, err = s.Stage(ctx, requestID, rows, plan.Paused)
	return staged, err
}

// mayHaveOwnCommit reports whether the short form could be refused as ambiguous, as many a pi has a /commit.
func (s *Session) mayHaveOwnCommit(ctx context.Context) bool {
	catalog, err := s.Catalog(ctx)
	return err != nil || slices.ContainsFunc(catalog.Commands, func(c client.Command) bool { return c.Name == "commit" && c.Source != "pier" })
}

// talked reports whether the session has a conversation, or will once its rows have run.
func (s *Session) talked() bool {
	for _, row := range s.Queue().Rows {
		if _, isCommand := queue.ParseCommand(row); !isCommand {
			return true
		}
	}
	v := s.loop.View()
	return v.Read.At != "" || v.UsesPi
}

func (s *Session) checkNames(ctx context.Context, rows []client.PlanRow) error {
	err := planfile.CheckNames(rows, func() ([]client.Command, bool, error) {
		catalog, err := s.Catalog(ctx)
		return catalog.Commands, s.info().SkippedResources, err
	})
	if _, unknown := errors.AsType[*planfile.NameError](err); unknown {
		return invalid("plan", "%v", err)
	}
	return err
}
