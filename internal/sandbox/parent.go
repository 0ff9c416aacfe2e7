package sandbox

import (
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
)

// parent starts processes from one thread, whose walls they inherit, and waits for every child
// of this process. It must be made during init, while the first thread is taken.
type parent struct {
	onThread chan func(problem error)
	// born wakes the reaper.
	born      chan struct{}
	childless atomic.Bool

	mu      sync.Mutex
	awaited map[int]chan<- syscall.WaitStatus
}

func newParent(o orders) *parent {
	p := &parent{onThread: make(chan func(error)), born: make(chan struct{}, 1), awaited: map[int]chan<- syscall.WaitStatus{}}
	p.childless.Store(true)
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
	select {
	case p.born <- struct{}{}:
	default:
	}
	return pid, status, nil
}

func (p *parent) reap() {
	for range p.born {
		p.childless.Store(false)
		for {
			var status syscall.WaitStatus
			pid, err := syscall.Wait4(-1, &status, 0, nil)
			if err == syscall.ECHILD { //nolint:errorlint // a bare errno
				break
			}
			p.mu.Lock()
			if waiter := p.awaited[pid]; waiter != nil {
				delete(p.awaited, pid)
				waiter <- status
			}
			p.mu.Unlock()
		}
		p.childless.Store(true)
	}
}

func shellStatus(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}
