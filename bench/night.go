package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pier/pier/client"
)

// night runs a plan with every option. Then it times the report, and taking back a row that half the tasks have followed.
func night() scenario {
	type size struct {
		tasks                int
		each                 *row
		report, undo, rewind job
	}
	var sizes []size
	var rows []*row
	for _, tasks := range []int{100, 1000} {
		s := size{
			tasks, plainRow(fmt.Sprintf("A task with its check, commit and new conversation, among %d", tasks)),
			newJob(fmt.Sprintf("Report of %d tasks", tasks)),
			newJob(fmt.Sprintf("Undo across %d tasks", tasks/2)), newJob(fmt.Sprintf("Rewind across %d tasks", tasks/2)),
		}
		sizes, rows = append(sizes, s), slices.Concat(rows, []*row{s.each}, rowsOf(s.report, s.undo, s.rewind))
	}
	return scenario{"night", justPier, rows, func(t *trial) {
		p := t.pier()
		for _, s := range sizes {
			id := must(p.api.Create(t.ctx, client.NewSession{Cwd: t.repository(s.tasks)}))
			var plan strings.Builder
			for i := range s.tasks {
				fmt.Fprintf(&plan, "- [ ] Task %d\n  !bash echo done > %d/%[1]d.txt\n", i, i/100)
			}
			t.record(s.each, timed(func() {
				options := client.PlanOptions{Verify: "true", Commit: true, Fresh: true, KeepGoing: true}
				must(p.api.Stage(t.ctx, id, client.Plan{Plan: plan.String(), PlanOptions: options}))
				p.settle(id)
			})/float64(s.tasks))

			var report client.Report
			p.timeAll(s.report, 5, ways{"GET /sessions/" + id + "/report", func() bool {
				report = must(p.api.Report(t.ctx, id))
				return len(report.Tasks) == s.tasks && report.Tasks[s.tasks-1].Commit != ""
			}, []string{"report", "-s", id}})

			middle := report.Tasks[s.tasks/2].RowID
			route := "POST /sessions/" + id + "/runs/" + middle
			takeBack := func() {
				latest := must(p.api.Runs(t.ctx, id, client.Page{Limit: 1})).Runs[0]
				expect(slices.Contains(latest.Undoes, middle), "the latest run is %s", latest.Text)
				must(p.api.Undo(t.ctx, id, latest.RowID, client.Undo{}))
			}
			p.timeChange(s.undo, 3, ways{route + "/undo", func() bool {
				return len(must(p.api.Undo(t.ctx, id, middle, client.Undo{})).Run.Files) == 1
			}, []string{"undo", "-s", id, middle}}, []byte("{}"), takeBack)
			p.timeChange(s.rewind, 1, ways{route + "/rewind", func() bool {
				return len(must(p.api.Rewind(t.ctx, id, middle)).Run.Files) == s.tasks/2
			}, []string{"rewind", "-s", id, middle}}, []byte("{}"), takeBack)
		}
	}}
}

func manySchedules() scenario {
	const few, many = 100, 1000
	lists := map[int]job{few: newJob("List 100 schedules"), many: newJob("List 1,000 schedules")}
	add := plainRow("Add a schedule, among 1,000: Go client")
	started, finished := plainRow("1,000 schedules fall due at once, until each has a session"), plainRow("… until the model has each prompt")
	return scenario{"schedules", justPier, append(rowsOf(lists[few], lists[many]), add, started, finished), func(t *trial) {
		p := t.pier()
		due := time.Now().UTC().Add(75 * time.Second).Truncate(time.Minute)
		schedule := client.NewSchedule{
			Cron: fmt.Sprint(due.Minute(), " ", due.Hour(), " * * *"), Zone: "UTC",
			Session: client.NewSession{Cwd: t.Cwd}, Plan: client.Plan{Plan: sentence},
		}
		var adding float64
		count := 0
		for _, size := range []int{few, many} {
			adding, count = typicalTime(size-count, func() { must(p.api.AddSchedule(t.ctx, schedule)) }), size
			p.timeAll(lists[size], 5, ways{"GET /schedules", func() bool {
				return len(must(p.api.Schedules(t.ctx))) == size
			}, []string{"schedule", "list"}})
		}
		t.record(add, adding)

		expect(time.Now().Before(due), "the schedules were due before all had been added")
		time.Sleep(time.Until(due))
		t.poll(250*time.Millisecond, func() bool {
			return !slices.ContainsFunc(must(p.api.Schedules(t.ctx)), func(s client.Schedule) bool { return s.Last == nil || s.Last.SessionID == "" })
		})
		t.record(started, ms(time.Since(due)))
		t.poll(250*time.Millisecond, func() bool { return len(t.Model.Requests()) >= many })
		t.record(finished, ms(time.Since(due)))
	}}
}

func largePlan() scenario {
	const bytesEach = 2500
	small, large := newJob("Queue a plan of 1 MB in 400 tasks"), newJob("Queue a plan of 10 MB in 4,000 tasks")
	return scenario{"plan", justPier, rowsOf(small, large), func(t *trial) {
		p := t.pier()
		stage := func(j job, tasks int) {
			id := t.hold(p, fmt.Sprint("plan-", tasks))
			var text strings.Builder
			for i := range tasks {
				fmt.Fprintf(&text, "- [ ] Task %d\n%s", i, strings.Repeat("  "+sentence+"\n", bytesEach/len(sentence)))
			}
			plan, file := client.Plan{Plan: text.String()}, filepath.Join(t.Home, "plan.md")
			check(os.WriteFile(file, []byte(plan.Plan), 0o600))
			p.timeChange(j, 3, ways{"POST /sessions/" + id + "/stage", func() bool {
				return len(must(p.api.Stage(t.ctx, id, plan)).RowIDs) == tasks
			}, []string{"queue", "add", "-s", id, "--file", file}}, must(json.Marshal(plan)), func() { must(p.api.ClearQueue(t.ctx, id)) })
		}
		stage(small, 400)
		stage(large, 4000)
	}}
}
