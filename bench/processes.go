package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

func (t *trial) command(name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.ctx, name, args...)
	cmd.Dir, cmd.Env = t.Cwd, t.Environ
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 10 * time.Second
	return cmd
}

func (t *trial) start(cmd *exec.Cmd) {
	check(cmd.Start())
	t.started = append(t.started, cmd)
	t.undo = append(t.undo, func() { _ = cmd.Wait() }) // it was told to end when the trial did
}

// execute runs a command to its end.
func (t *trial) execute(name string, args ...string) {
	output, err := t.command(name, args...).CombinedOutput()
	expect(err == nil, "%s %q: %v\n%s", filepath.Base(name), args, err, output)
}

// processes returns what the trial started, with all descendants.
func (t *trial) processes() (pids []string) {
	for _, p := range t.started {
		pids = append(pids, strconv.Itoa(p.Process.Pid))
	}
	for i := 0; i < len(pids); i++ {
		threads, _ := os.ReadDir("/proc/" + pids[i] + "/task") // none, if it has just ended
		for _, thread := range threads {
			pids = append(pids, strings.Fields(proc(pids[i], "task/"+thread.Name()+"/children"))...)
		}
	}
	return pids
}

// proc returns nothing for a process that has just ended.
func proc(pid, name string) string {
	data, _ := os.ReadFile("/proc/" + pid + "/" + name)
	return string(bytes.TrimSpace(data))
}

// memory returns the megabytes of the processes, with shared pages counted once (PSS).
func (t *trial) memory() float64 { return memoryOf(t.processes()...) }

// memoryAtRest first leaves the subject alone for five seconds.
func (t *trial) memoryAtRest() float64 {
	t.pause()
	time.Sleep(5 * time.Second)
	return t.memory()
}

func memoryOf(pids ...string) (total float64) {
	for _, pid := range pids {
		_, rest, _ := strings.Cut(proc(pid, "smaps_rollup"), "\nPss:")
		var kibibytes float64
		_, _ = fmt.Sscan(rest, &kibibytes)
		total += kibibytes * 1024 / 1e6
	}
	return total
}

// cpu returns the time that the processes have run for.
func (t *trial) cpu() (total time.Duration) {
	const tick = 10 * time.Millisecond
	for _, pid := range t.processes() {
		stat := proc(pid, "stat")
		if fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:]); len(fields) > 12 {
			total += tick * time.Duration(must(strconv.Atoi(fields[11]))+must(strconv.Atoi(fields[12])))
		}
	}
	return total
}

// pause stands for a person's pause: it lasts until the subject has had nothing to do for 300 ms.
func (t *trial) pause() {
	for before := time.Duration(-1); ; time.Sleep(300 * time.Millisecond) {
		check(t.ctx.Err())
		now := t.cpu()
		if before >= 0 && now-before <= 20*time.Millisecond {
			return
		}
		before = now
	}
}
