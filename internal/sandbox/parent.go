package sandbox

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"syscall"
)

// parent starts processes from one thread, whose walls they inherit, and waits for every child
// of this process. It must be made during init, while the first thread is taken.
type parent struct {
	onThread chan func(problem error)

	mu sync.Mutex
	// changed tells of a change to hasChildren, which holds from a start until no child is left.
	changed     sync.Cond
	hasChildren bool
	awaited     map[int]chan<- syscall.WaitStatus
}

func newParent(o orders) *parent {
	p := &parent{onThread: make(chan func(error)), awaited: map[int]chan<- syscall.WaitStatus{}}
	p.changed.L = &p.mu
	adoptOrphans()
	go func() {
		runtime.LockOSThread()
		var problem error
		if o.Confined {
			problem = confineThread(o.Walls, o.Means)
		}
		for do := range p.onThread {
			do(problem)
		}
	}()
	go p.reap()
	return p
}

func (p *parent) start(program string, args []string, attr *syscall.ProcAttr) (pid int, ended <-chan syscall.WaitStatus, err error) {
	p.mu.Lock() // the reaper must not come upon a child that is not yet awaited
	defer p.mu.Unlock()
	started := make(chan error)
	p.onThread <- func(problem error) {
		if problem != nil {
			started <- fmt.Errorf("set up the sandbox: %w", problem)
			return
		}
		var err error
		pid, err = syscall.ForkExec(program, args, attr)
		started <- err
	}
	if err := <-started; err != nil {
		return 0, nil, err
	}
	status := make(chan syscall.WaitStatus, 1)
	p.awaited[pid] = status
	p.hasChildren = true
	p.changed.Broadcast()
	return pid, status, nil
}

func (p *parent) reap() {
	p.mu.Lock()
	for {
		for !p.hasChildren {
			p.changed.Wait()
		}
		p.mu.Unlock()
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		p.mu.Lock()
		if waiter := p.awaited[pid]; waiter != nil {
			delete(p.awaited, pid)
			waiter <- status
		} else if errors.Is(err, syscall.ECHILD) && len(p.awaited) == 0 {
			p.hasChildren = false
			p.changed.Broadcast()
		}
	}
}

func (p *parent) awaitChildless() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.hasChildren {
		p.changed.Wait()
	}
}

func shellStatus(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}
