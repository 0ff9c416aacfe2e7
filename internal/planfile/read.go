package planfile

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/run/command"
	"github.com/pier/pier/queue"
)

// Read returns the rows of a plan, with those that its options add, for a new session.
func Read(plan client.Plan) (client.PlanPreview, error) { return read(plan, false) }

// ReadAfterConversation is Read for a session that has one, which a fresh first task must leave.
func ReadAfterConversation(plan client.Plan) (client.PlanPreview, error) { return read(plan, true) }

func read(plan client.Plan, talked bool) (client.PlanPreview, error) {
	if (plan.Plan == "") == (len(plan.Rows) == 0) {
		return client.PlanPreview{}, errors.New("give either plan or rows")
	}
	if err := checkOptions(plan.PlanOptions); err != nil {
		return client.PlanPreview{}, err
	}
	p := Plan{Rule: byRows}
	for _, row := range plan.Rows {
		p.Rows = append(p.Rows, client.PlanRow{Lane: cmp.Or(row.Lane, queue.FollowUp), Text: row.Text})
	}
	if plan.Plan != "" {
		var err error
		if p, err = parse(plan.Plan, plan.PlanOptions); err != nil {
			return client.PlanPreview{}, err
		}
	}
	for i := 0; i < len(p.Rows) && plan.Plan != ""; i++ { // a bad command is refused now, as it would park the queue when nobody watches
		if c, isCommand := commandOf(p.Rows[i]); isCommand {
			if err := command.CheckAhead(c); err != nil {
				return client.PlanPreview{}, fmt.Errorf("row %d: %w", i+1, err)
			}
		}
	}
	given := len(p.Rows)
	p.Rows = expand(p.Rows, plan.PlanOptions, talked)
	if len(p.Rows) > max(given, queue.MaxRows) {
		return client.PlanPreview{}, fmt.Errorf("%w, with those that its options add", errTooMany)
	}
	return client.PlanPreview{Title: p.Title, Rule: p.Rule, Rows: p.Rows, Skipped: p.Skipped}, nil
}
