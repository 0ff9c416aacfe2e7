package confine

import (
	"io"
	"regexp"
	"sync"
	"time"

	"github.com/pier/pier/internal/sandbox"
	"github.com/pier/pier/internal/util/fspath"
	"github.com/pier/pier/queue"
)

// This file goes on comparing after a call, for as long as it has left jobs.

const followEvery = time.Second

// follower stands for one session's jobs at one site.
type follower struct {
	state *state
	cwd   string
}

// pursuit is what a follower needs of the latest call.
type pursuit struct {
	Shell
	layout *layout
}

var (
	following sync.Mutex
	pursuits  = map[follower]*pursuit{}
)

// lingering is what a watch knows of a follower's jobs.
type lingering struct {
	// left is when the latest call ended.
	left time.Time
	// clocks hold the CPU time that the jobs had used before the latest comparison.
	clocks sandbox.Clocks
}

func (f follower) follow(p *pursuit) {
	following.Lock()
	defer following.Unlock()
	_, begun := pursuits[f]
	if pursuits[f] = p; begun {
		return
	}
	stop := p.Keeper.AfterEnding(p.Session, func() { f.look(nil) })
	go func() {
		defer stop()
		var clocks sandbox.Clocks
		for followed := true; followed; {
			time.Sleep(followEvery)
			clocks, followed = f.look(clocks)
		}
	}()
}

func (s *state) isFollowed() bool {
	following.Lock()
	defer following.Unlock()
	for f := range pursuits {
		if f.state == s {
			return true
		}
	}
	return false
}

// look compares once, and for the last time if the jobs have ended. While they use no CPU, it does not search for them anew.
func (f follower) look(clocks sandbox.Clocks) (_ sandbox.Clocks, followed bool) {
	following.Lock()
	p := pursuits[f]
	following.Unlock()
	if p == nil {
		return nil, false
	}
	began, running := time.Now(), true
	if len(clocks) == 0 || !clocks.Stand() {
		clocks, running = p.Keeper.Clocks(p.Session)
	}
	f.compare(p, func(w *watch, u *undoer) {
		if w.calls == 0 && w.vouched == 0 { // a call that is under way compares as it ends
			w.settle(u)
			if jobs, ok := w.jobs[f]; ok && jobs.left.Before(began) {
				if w.jobs[f] = (lingering{jobs.left, clocks}); !running {
					delete(w.jobs, f)
				}
			}
		}
		_, lingers := w.jobs[f]
		followed = followed || lingers
	})
	following.Lock()
	defer following.Unlock()
	if followed = followed || pursuits[f] != p; !followed {
		delete(pursuits, f)
	}
	return clocks, followed
}

// compare keeps its notes for the session's next call.
func (f follower) compare(p *pursuit, do func(*watch, *undoer)) {
	f.state.noting.Lock()
	defer f.state.noting.Unlock()
	u := undoer{layout: p.layout, warn: p.warn}
	_ = p.layout.site.each(&u, func(w *watch) { do(w, &u) }) // the next confined call reports a record that cannot be stored
	u.tell(&f.state.untold)
}

func (s *state) tellUntold(output io.Writer) {
	s.noting.Lock()
	untold := s.untold
	s.untold = nil
	s.noting.Unlock()
	if len(untold) > 0 {
		_, _ = output.Write(untold) // a reader that has gone fails no call
	}
}

// hold stops the jobs of every session at a site that matches, and puts back what they have changed.
func hold(matches func(site) bool) (release func()) {
	found := map[follower]*pursuit{}
	following.Lock()
	for f, p := range pursuits {
		if matches(p.layout.site) {
			found[f] = p
		}
	}
	following.Unlock()
	settle := func() {
		for f, p := range found {
			clocks, _ := p.Keeper.Clocks(p.Session)
			f.compare(p, func(w *watch, u *undoer) {
				if w.vouched > 0 {
					return
				}
				w.settle(u)
				if _, lingers := w.jobs[f]; lingers && len(u.stuck) == 0 {
					w.jobs[f] = lingering{time.Now(), clocks}
				}
			})
		}
	}
	// Being stopped moves a job's clock. So the clocks are compared before that, and read anew after it.
	settle()
	var releases []func()
	for _, p := range found {
		releases = append(releases, p.Keeper.Hold(p.Session))
	}
	if len(found) > 0 {
		time.Sleep(sandbox.ClockLag)
	}
	settle()
	return func() {
		for _, release := range releases {
			release()
		}
	}
}

// BeforeLoading puts back what pi must not load in a folder, and holds the jobs there still until release is first called.
func BeforeLoading(dataDir, cwd string) (release func()) {
	Recover(dataDir)
	folder := resolve(cwd)
	return hold(func(at site) bool { return fspath.Within(at.folder, folder) || at.top == folder })
}

// Reloads reports whether a row has pi load a folder's files again.
func Reloads(row queue.Row) bool {
	c, _ := queue.ParseCommand(row) // any other row has no name
	return c.Name == "reload" || c.Name == "new"
}

var (
	namesGit   = regexp.MustCompile(`(^|[^\w.-])git['"]?\s`)
	namesForge = regexp.MustCompile(`(^|[^\w.-])(gh|glab)['"]?\s`)
)

// holdFor keeps jobs from changing git's files under a line that runs outside.
func (at site) holdFor(line string, unasked bool) (release func()) {
	if !namesGit.MatchString(line) && !namesForge.MatchString(line) {
		return func() {}
	}
	release = hold(func(other site) bool { return other.data == at.data || fspath.Within(other.folder, at.folder) })
	// gh asks git as it starts, and may then watch a run for an hour. What a person has allowed may need a job's answer.
	if !unasked || !namesGit.MatchString(line) {
		time.AfterFunc(10*time.Second, release)
	}
	return release
}
