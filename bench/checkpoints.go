package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/pier/pier/client"
)

const largeRepository = 50_000

// fill writes small files below a folder, a hundred to a subfolder.
func fill(dir string, files int) {
	for i := range files {
		sub := filepath.Join(dir, fmt.Sprint(i/100))
		if i%100 == 0 {
			check(os.MkdirAll(sub, 0o700))
		}
		check(os.WriteFile(filepath.Join(sub, fmt.Sprint(i, ".txt")), fmt.Appendln(nil, i%1000, sentence), 0o600))
	}
}

func (t *trial) git(dir string, args ...string) {
	t.execute("git", append([]string{"-C", dir}, args...)...)
}

// repository returns a new one, with all its files committed.
func (t *trial) repository(files int) string {
	dir := must(os.MkdirTemp(t.Home, "repository"))
	fill(dir, files)
	t.git(dir, "config", "--global", "user.name", "bench")
	t.git(dir, "config", "--global", "user.email", "bench@example.com")
	t.git(dir, "init", "-b", "main")
	time.Sleep(time.Second) // or git would read the newest files again at each look
	t.git(dir, "add", ".")
	t.git(dir, "-c", "gc.auto=0", "commit", "-qm", "Begin")
	return dir
}

// rows runs some, and returns their runs, newest first, and the milliseconds until the last one had its files.
func (p pierServer) rows(id string, n int, text string) (runs []client.Run, each float64) {
	var plan client.Plan
	for range n {
		plan.Rows = append(plan.Rows, client.PlanRow{Text: text})
	}
	total := timed(func() {
		ids := must(p.api.Stage(p.t.ctx, id, plan)).RowIDs
		p.t.poll(10*time.Millisecond, func() bool {
			run, err := p.api.Runs(p.t.ctx, id, client.Page{Limit: n})
			if runs = run.Runs; err != nil || len(runs) == 0 || runs[0].RowID != ids[n-1] {
				return false
			}
			return runs[0].Outcome != "running" && (runs[0].Checkpoints == nil || runs[0].Checkpoints.After != "")
		})
	})
	p.settle(id)
	return runs, total / float64(n)
}

// childrenCPU returns the milliseconds that the ended children of a process have run for.
func childrenCPU(pid int) float64 {
	stat := proc(strconv.Itoa(pid), "stat")
	fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	return 10 * float64(must(strconv.Atoi(fields[13]))+must(strconv.Atoi(fields[14])))
}

const (
	writingRow = "!bash echo more >> 0/0.txt"
	readingRow = `!tool read {"path":"0/0.txt"}`
)

// checkpointing takes what a large repository adds to a row as the difference from a row in a small one.
func checkpointing() scenario {
	status := newRow("git status in 50,000 files", "ms", target{})
	write := newRow("50,000 files add to a row that writes ÷ git status", "×", under(1.5))
	cpu := newRow("The same in CPU time", "×", target{})
	read := newRow("50,000 files add to a row that reads", "ms", under(5))
	undo := newRow("Undo in 50,000 files", "ms", target{})
	revert := newRow("Undo in 50,000 files ÷ git revert --no-commit", "×", under(1.5))
	return scenario{"checkpoint", justPier, []*row{status, write, cpu, read, undo, revert}, func(t *trial) {
		const n = 10
		large, p := t.repository(largeRepository), t.pier()
		measure := func(dir string) (id string, writes, writesCPU, reads float64) {
			id = must(p.api.Create(t.ctx, client.NewSession{Cwd: dir}))
			p.rows(id, 1, writingRow)
			_, reads = p.rows(id, n, readingRow)
			before := childrenCPU(t.started[0].Process.Pid)
			runs, writes := p.rows(id, n, writingRow)
			expect(len(runs[0].Files) == 1, "the row has %+v", runs[0])
			return id, writes, (childrenCPU(t.started[0].Process.Pid) - before) / n, reads
		}
		_, smallWrites, smallCPU, smallReads := measure(t.repository(1))
		id, writes, writesCPU, reads := measure(large)
		before := childrenCPU(os.Getpid())
		plain := typicalTime(n, func() { t.git(large, "status") })
		t.record(status, plain)
		t.record(write, (writes-smallWrites)/plain)
		t.record(cpu, (writesCPU-smallCPU)/((childrenCPU(os.Getpid())-before)/n))
		t.record(read, reads-smallReads)

		runs := must(p.api.Runs(t.ctx, id, client.Page{Limit: 3})).Runs
		check(os.WriteFile(filepath.Join(large, "later"), nil, 0o600))
		undoing := typical(len(runs), func(i int) float64 {
			return timed(func() {
				expect(must(p.api.Undo(t.ctx, id, runs[i].RowID, client.Undo{})).Run != nil, "nothing was undone")
			})
		})
		t.git(large, "commit", "-qam", "Edit")
		t.record(undo, undoing)
		t.record(revert, undoing/typical(3, func(int) float64 {
			defer t.git(large, "revert", "--abort")
			return timed(func() { t.git(large, "revert", "--no-commit", "HEAD") })
		}))
	}}
}

func merging() scenario {
	made := newRow("A new worktree of 50,000 files ÷ git worktree add", "×", under(1.5))
	merged := newRow("Merging it ÷ git add, commit and merge", "×", under(1.5))
	return scenario{"worktree", justPier, []*row{made, merged}, func(t *trial) {
		dir, plain, p := t.repository(largeRepository), filepath.Join(t.Home, "plain"), t.pier()
		var id string
		t.record(made, timed(func() { id = must(p.api.Create(t.ctx, client.NewSession{Cwd: dir, Worktree: true})) })/
			timed(func() { t.git(dir, "worktree", "add", "-q", "-b", "plain", plain) }))
		p.rows(id, 1, writingRow)
		check(os.WriteFile(filepath.Join(plain, "1", "100.txt"), nil, 0o600))
		t.record(merged, timed(func() { expect(must(p.api.Merge(t.ctx, id, client.Merge{})).Commit != "", "nothing was merged") })/
			timed(func() {
				t.git(plain, "add", "-A")
				t.git(plain, "-c", "gc.auto=0", "commit", "-qm", "Edit")
				t.git(dir, "-c", "gc.auto=0", "merge", "--no-edit", "plain")
			}))
	}}
}

// outsized times rows in folders that a checkpoint cannot hold. Each must say so.
func outsized() scenario {
	usual := newRow("A row that writes, in a small repository", "ms", target{})
	crowd := newRow("The same beside 100,000 untracked files", "ms", under(1000))
	huge := newRow("The same beside a file of 2 GB", "ms", under(1000))
	home := newRow("The same in the home folder", "ms", under(1000))
	return scenario{"outsized", justPier, []*row{usual, crowd, huge, home}, func(t *trial) {
		p := t.pier()
		measure := func(r *row, dir, says string) {
			id := must(p.api.Create(t.ctx, client.NewSession{Cwd: dir, Mode: "open"}))
			p.rows(id, 1, readingRow)
			runs, each := p.rows(id, 3, writingRow)
			said := strings.Join(runs[0].Remarks, " ") + runs[0].Untracked
			expect(strings.Contains(said, says) && (dir == t.Home || len(runs[0].Files) == 1), "the row has %+v", runs[0])
			t.record(r, each)
		}
		dir := t.repository(1)
		measure(usual, dir, "")
		file := must(os.Create(filepath.Join(dir, "disk.img")))
		defer file.Close()
		check(file.Truncate(2 << 30))
		measure(huge, dir, "Too large to track: disk.img")
		dir = t.repository(1)
		fill(filepath.Join(dir, "generated"), 100_000)
		measure(crowd, dir, "Too many new files to track in: generated")
		fill(t.Home, 1)
		measure(home, t.Home, "your whole home")
	}}
}
