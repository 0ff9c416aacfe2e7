package family

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"
)

const withoutFirstThread = "--end-first-thread"

// With that flag the test's program ends its first thread, on which init runs, says so, and lives on until its input ends.
func init() {
	if !slices.Contains(os.Args, withoutFirstThread) {
		return
	}
	go func() {
		for s := (status{}); !s.zombie; runtime.Gosched() {
			s, _ = parseStatus(read(os.Getpid(), "stat"))
		}
		fmt.Println()
		_, _ = os.Stdin.Read([]byte{0})
		syscall.Exit(0)
	}()
	_, _, _ = syscall.Syscall(syscall.SYS_EXIT, 0, 0, 0)
}

// start returns the pid of a program, once that has printed something.
func start(t *testing.T, environ []string, args ...string) int {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH")}, environ...)
	_, _ = cmd.StdinPipe() // it stays open
	output, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err == nil {
		t.Cleanup(func() { _ = cmd.Wait() })
		_, err = output.Read([]byte{0})
	}
	if err != nil {
		t.Fatal(err)
	}
	return cmd.Process.Pid
}

func TestAFamilyEndsWholeAndAlone(t *testing.T) {
	owner := OwnerOf(t.TempDir())
	mark, other := owner.NewMark(), owner.NewMark()
	if !owner.Owns(mark) || (owner + 1).Owns(mark) {
		t.Errorf("%#x has the wrong owner", mark)
	}
	deaf := start(t, []string{mark.Variable()}, "sh", "-c", "trap '' TERM; echo; read line")
	threadsOnly := start(t, nil, os.Args[0], withoutFirstThread)
	mark.Brand(threadsOnly)
	spared := start(t, []string{other.Variable()}, "sh", "-c", "echo; read line")

	if got := mark.Members(); len(got) != 2 || got[deaf] != os.Getpid() || got[threadsOnly] != os.Getpid() {
		t.Errorf("the members are %v, want %d and %d", got, deaf, threadsOnly)
	}
	if err := End(mark.Is, time.Millisecond); err != nil {
		t.Fatal(err)
	}
	for pid, want := range map[int]bool{deaf: false, threadsOnly: false, spared: true} {
		if _, alive := parentOf(pid); alive != want {
			t.Errorf("%q: alive is %v", Arguments(pid), alive)
		}
	}
}

func FuzzANameChangesNoStatus(f *testing.F) {
	f.Add("a) Z 1 (b\n")
	f.Fuzz(func(t *testing.T, name string) {
		parseStatus([]byte(name))
		got, ok := parseStatus([]byte("9 (" + name + ") S 4 9 9 0 -1 0 0 0 0 0 0 0 0 0 20 0 3 0 77 0\n"))
		if !ok || got != (status{parent: 4, threads: 3, started: 77}) {
			t.Errorf("got %+v", got)
		}
	})
}
