package whose

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/workspace/checkpoint"
	"github.com/pier/pier/internal/workspace/git"
	"github.com/pier/pier/internal/workspace/review"
)

// This file asks git what each run did to each file.

// visit is a time at which HEAD came to a tree.
type visit struct {
	tree  string
	at    time.Time
	reset bool
}

// visits returns the latest, oldest first. Without a reflog there are none, and less is known to be the rows'.
func visits(ctx context.Context, repo git.Repo) (all []visit) {
	out, _ := repo.Run(ctx, "log", "--walk-reflogs", "--no-show-signature", "-n", "1000", "--date=unix", "--format=%T %gd %gs", "HEAD", "--")
	for line := range strings.Lines(out) {
		if fields := strings.Fields(line); len(fields) > 2 {
			seconds, _ := strconv.ParseInt(strings.Trim(fields[1], "HEAD@{}"), 10, 64) // zero is before any run
			all = append(all, visit{fields[0], time.Unix(seconds, 0), fields[2] == "reset:"})
		}
	}
	slices.Reverse(all)
	return all
}

// ended returns a time by which a run had made its last write.
func ended(run client.Run) time.Time {
	began := slices.MaxFunc([]time.Time{run.StartedAt, run.Checkpoints.At}, time.Time.Compare)
	return began.Add(time.Duration(run.DurationMs+1) * time.Millisecond)
}

// during returns where HEAD was when a run began, and where it went until its end; or nothing if it stayed.
func during(all []visit, run client.Run) []visit {
	first := slices.IndexFunc(all, func(v visit) bool { return v.at.Unix() >= run.StartedAt.Unix() })
	if first < 0 || all[first].at.After(ended(run)) {
		return nil
	}
	last := first
	for last < len(all) && !all[last].at.After(ended(run)) {
		last++
	}
	if first == 0 {
		return append([]visit{{}}, all[:last]...)
	}
	return all[first-1 : last]
}

// readEdits fills in the edits of each file, oldest first.
func (s *Survey) readEdits(ctx context.Context, runs []client.Run) error {
	runs = slices.DeleteFunc(slices.Clone(runs), func(run client.Run) bool {
		c := run.Checkpoints
		return c == nil || run.Commit == "" && (c.After == "" || c.After == c.Before)
	})
	review.SortByEnd(runs)
	empty, err := s.Git().Run(ctx, "mktree")
	if err != nil {
		return err
	}
	heads := visits(ctx, s.Git())
	ofRun := func(run client.Run) string { return run.Checkpoints.Before + " " + run.Checkpoints.After }
	ofStart := func(run client.Run) string { return s.Head + " " + run.Checkpoints.Before }
	ofVisit := func(v visit) string { return s.Head + " " + cmp.Or(v.tree, empty) }
	var questions []string
	for _, run := range runs {
		questions = append(questions, ofRun(run), run.Commit)
	}
	answers, err := compareAll(ctx, s.Git(), questions, nil)
	if err != nil {
		return err
	}
	// Each of these answers could name all that the session has done since, so they are asked only of the files that need them.
	questions, needy := nil, map[string]bool{}
	for _, run := range runs {
		mayRename := slices.ContainsFunc(run.Files, func(f client.FileChange) bool { return f.Status == "renamed" }) || run.Outcome == review.Running
		if mayRename {
			questions = append(questions, ofStart(run))
		}
		for _, v := range during(heads, run) {
			questions = append(questions, ofVisit(v))
		}
		for path, d := range answers[ofRun(run)] {
			if _, differs := s.changed[path]; differs || mayRename && d.New == none {
				needy[path] = true
			}
		}
	}
	if len(needy) == 0 {
		questions = nil
	}
	earlier, err := compareAll(ctx, s.Git(), questions, slices.Collect(maps.Keys(needy)))
	if err != nil {
		return err
	}
	for _, run := range runs {
		moves := during(heads, run)
		// throughHead reports whether the run found a file clean, and then committed or checked out HEAD's version.
		throughHead := func(d checkpoint.Difference) (through bool) {
			clean := false
			for _, v := range moves {
				at, differs := earlier[ofVisit(v)][d.Path]
				through = through || clean && !differs && !v.reset && earlier[ofVisit(v)] != nil
				clean = clean || differs && at.New == d.Old
			}
			return through
		}
		wasCommitted := func(d checkpoint.Difference) bool {
			return slices.ContainsFunc(heads, func(v visit) bool { return earlier[ofVisit(v)][d.Path].New == d.Old })
		}
		changes, carried := answers[ofRun(run)], map[string]bool{}
		for path, dirty := range earlier[ofStart(run)] {
			if d, changed := changes[path]; changed && d.New == none && !wasCommitted(d) {
				_, own := walk(s.edits[path], dirty.Old, d.Old)
				carried[d.Old.ID] = carried[d.Old.ID] || !own
			}
		}
		for path, d := range changes {
			if d.Old == none && carried[d.New.ID] { // a file of the user's is still theirs under a new name
				d.Old = d.New
			} else if now, differs := s.changed[path]; differs && throughHead(d) {
				d.Old = now.Old
			}
			s.edits[path] = append(s.edits[path], edit{old: d.Old, new: d.New, rowID: run.RowID, from: run.Checkpoints.At, to: ended(run)})
		}
		for path, d := range answers[run.Commit] {
			s.edits[path] = append(s.edits[path], edit{old: d.Old, new: d.New, committed: true})
		}
	}
	return nil
}

// maxPaths fit a command line, and git tries each of them on every entry.
const maxPaths = 100

// differences are by path.
type differences map[string]checkpoint.Difference

// compareAll answers questions that are each two trees, or a commit. One about objects that are gone gets no answer.
// If paths are given, the answers may leave out every other.
func compareAll(ctx context.Context, repo git.Repo, questions, paths []string) (map[string]differences, error) {
	questions = slices.Compact(slices.Sorted(slices.Values(questions)))
	answers := map[string]differences{}
	found, err := repo.Feed(ctx, strings.Join(strings.Fields(strings.Join(questions, " ")), "\n"), "cat-file", "--batch-check=%(objectname)")
	if err != nil {
		return nil, err
	}
	present := map[string]bool{}
	for id := range strings.SplitSeq(found, "\n") {
		present[id] = id != ""
	}
	questions = slices.DeleteFunc(questions, func(q string) bool {
		return slices.ContainsFunc(strings.Split(q, " "), func(id string) bool { return !present[id] })
	})
	if len(questions) == 0 {
		return answers, nil
	}
	args := []string{"--literal-pathspecs", "diff-tree", "--stdin", "-r", "-z", "--root", "--always", "--no-renames", "--ignore-submodules=none", "--"}
	if len(paths) <= maxPaths {
		args = append(args, paths...)
	}
	out, err := repo.Feed(ctx, strings.Join(questions, "\n")+"\n", args...)
	for _, q := range questions { // git prints each question, and a newline or a NUL, before its answer
		if rest, ok := strings.CutPrefix(out, q); ok {
			var all []checkpoint.Difference
			all, out = checkpoint.ReadRaw(rest[min(1, len(rest)):])
			answers[q] = byPath(all)
		}
	}
	return answers, err
}

func byPath(all []checkpoint.Difference) differences {
	found := make(differences, len(all))
	for _, d := range all {
		found[d.Path] = d
	}
	return found
}
