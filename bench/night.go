package main

import (
	"fmt"
	"strings"

	"github.com/pier/pier/client"
)

// reporting runs a night's plan with every option, and times its report.
func reporting() scenario {
	const few, many = 10, 200
	each := newRow("A task with its check, commit and new conversation", "ms", target{})
	jobs := map[int]job{few: newJob("Report of 10 tasks"), many: newJob("Report of 200 tasks")}
	return scenario{"night", justPier, append(rowsOf(jobs[few], jobs[many]), each), func(t *trial) {
		p := t.pier()
		for _, tasks := range []int{few, many} {
			id := must(p.api.Create(t.ctx, client.NewSession{Cwd: t.repository(100)}))
			var plan strings.Builder
			for i := range tasks {
				fmt.Fprintf(&plan, "- [ ] Task %d\n  !bash echo %[1]d > 0/%d.txt\n", i, i%100)
			}
			took := timed(func() {
				options := client.PlanOptions{Verify: "true", Commit: true, Fresh: true, KeepGoing: true}
				must(p.api.Stage(t.ctx, id, client.Plan{Plan: plan.String(), PlanOptions: options}))
				p.settle(id)
			})
			if tasks == many {
				t.record(each, took/many)
			}
			p.timeAll(jobs[tasks], 5, ways{"GET /sessions/" + id + "/report", func() bool {
				report := must(p.api.Report(t.ctx, id))
				return len(report.Tasks) == tasks && report.Tasks[tasks-1].Commit != ""
			}, []string{"report", "-s", id}})
		}
	}}
}
