package planfile

import (
	"cmp"
	"errors"

	"github.com/pier/pier/client"
	"github.com/pier/pier/queue"
)

// Read returns the rows of a plan, with those that its options add, for a new session.
func Read(plan client.Plan) (client.PlanPreview, error) { return read(plan, false) }

func read(plan client.Plan, talked bool) (client.PlanPreview, error) {
	if (plan.Plan == "") == (len(plan.Rows) == 0) {
		return client.PlanPreview{}, errors.New("give either plan or rows")
	}
	if err := checkOptions(plan.PlanOptions); err != nil {
		return client.PlanPreview{}, err
	}
	var p Plan
	for _, row := range plan.Rows {
		p.Rows = append(p.Rows, client.PlanRow{Lane: cmp.Or(row.Lane, queue.FollowUp), Text: row.Text})
	}
	if plan.Plan != "" {
		var err error
		if p, err = Parse(plan.Plan); err != nil {
			return client.PlanPreview{}, err
		}
	}
	p.Rows = expand(p.Rows, plan.PlanOptions, talked)
	return client.PlanPreview{Title: p.Title, Rows: p.Rows, Skipped: p.Skipped}, p.check()
}
