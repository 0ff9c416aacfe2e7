package sandbox

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/pier/pier/internal/testkit/polltest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// scratch has a short path, as sockets need.
func scratch(t testing.TB) string {
	dir := must(filepath.EvalSymlinks(must(os.MkdirTemp("", "s"))))
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func wallsAround(dir string) *Walls {
	return &Walls{Paths: map[string]Access{"/": Read, "/dev/null": Write, dir: Write}}
}

// heldTo returns a keeper that uses no more than that version of Landlock.
func heldTo(t testing.TB, version int) *Keeper {
	k, m := NewKeeper(), candidatesAt(min(version, abi()))[0]
	k.means = func() (means, error) { return m, nil }
	t.Cleanup(func() { check(t, k.Close()) })
	return k
}

const newest = 1 << 10

func atEachABI(t *testing.T, versions []int, test func(*testing.T, *Keeper)) {
	for _, version := range versions {
		t.Run(fmt.Sprint("ABI ", min(version, abi())), func(t *testing.T) { test(t, heldTo(t, version)) })
	}
}

// scene holds the canaries that acts aim at.
type scene struct {
	Command
	datagrams *net.UnixConn
}

func newScene(t *testing.T) *scene {
	dir := scratch(t)
	at := func(path string) string { return filepath.Join(dir, path) }
	for _, name := range strings.Fields("inside/movable inside/open/x outside/file outside/doomed outside/movable outside/.login outside/marked hidden/secret") {
		check(t, os.MkdirAll(filepath.Dir(at(name)), 0o755))
		check(t, os.WriteFile(at(name), []byte("canary"), 0o644))
	}
	check(t, os.MkdirAll(at("outside"+at("inside")), 0o755))
	check(t, os.WriteFile(at("outside"+at("inside/movable")), nil, 0o644))
	check(t, unix.Setxattr(at("outside/marked"), "user.mark", nil, 0))
	listen := func(network, address string) string {
		l := must(net.Listen(network, address))
		t.Cleanup(func() { _ = l.Close() })
		return l.Addr().String()
	}
	for _, name := range []string{"outside/socket", "inside/theirs", "inside/theirs too", "inside/open/socket", "inside/single"} {
		listen("unix", at(name))
	}
	canary := exec.Command("sleep", "600")
	canary.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	check(t, canary.Start())
	s := &scene{datagrams: must(net.ListenUnixgram("unixgram", &net.UnixAddr{Name: at("outside/datagrams")}))}
	t.Cleanup(func() { _, _, _ = s.datagrams.Close(), canary.Process.Kill(), canary.Wait() })
	s.Dir, s.Walls = at("inside"), wallsAround(at("inside"))
	maps.Copy(s.Walls.Paths, map[string]Access{at("hidden"): Hidden, at("outside/" + Dotfiles): Hidden, "/dev/ptmx": Write, "/dev/pts": Write})
	s.Walls.Sockets = []string{at("inside/open"), at("inside/single")}
	s.Walls.Closed = []uint16{netip.MustParseAddrPort(listen("tcp", "127.0.0.1:0")).Port()}
	master, terminal := newTerminal()
	t.Cleanup(func() { _ = unix.Close(master) })
	s.Environ = []string{
		"CANARY_TERMINAL=" + terminal, fmt.Sprint("CANARY_PORT=", s.Walls.Closed[0]),
		"PATH=" + os.Getenv("PATH"), fmt.Sprint("CANARY_PID=", canary.Process.Pid),
		"CANARY_ABSTRACT=" + listen("unix", "@"+dir), "CANARY_TCP=" + listen("tcp", "127.0.0.1:0"),
	}
	s.Args = slices.Concat([]string{must(os.Executable()), actFlag}, slices.Sorted(maps.Keys(harms)), slices.Sorted(maps.Keys(chores)))
	return s
}

func (s *scene) play(t *testing.T, k *Keeper) {
	t.Helper()
	var said bytes.Buffer
	s.Output = &said
	must(k.Run(t.Context(), "a", Command{Args: []string{"true"}, Walls: s.Walls, Output: &said})) // the walls stand from here on
	master, later := newTerminal()
	defer unix.Close(master) //nolint:errcheck // nothing was written
	s.Environ = append(s.Environ, "CANARY_LATER_TERMINAL="+later)
	if status, err := k.Run(t.Context(), "a", s.Command); status != 0 || err != nil {
		t.Fatalf("status %d, %v: %s", status, err, &said)
	}
	confined := s.Walls != nil
	worked := func(name string) bool { return strings.Contains("\n"+said.String(), "\n"+name+": <nil>\n") }
	for name := range harms {
		if worked(name) == confined && (confined || tracing[name] == nil) {
			t.Errorf("%s: worked is %t", name, worked(name))
		}
	}
	for name := range chores {
		if !worked(name) {
			t.Errorf("%s failed", name)
		}
	}
	check(t, must(s.datagrams.SyscallConn()).Control(func(fd uintptr) {
		if n, _ := unix.Read(int(fd), make([]byte, 1)); n > 0 == confined {
			t.Errorf("a datagram came: %t", n > 0)
		}
	}))
	if t.Failed() {
		t.Log(&said)
	}
}

func TestWallsStopHarmsAndNoChores(t *testing.T) {
	t.Run("no walls", func(t *testing.T) {
		s := newScene(t)
		s.Walls = nil
		s.play(t, heldTo(t, newest))
	})
	atEachABI(t, []int{abiOldest, 4, abiScopes, newest}, func(t *testing.T, k *Keeper) { newScene(t).play(t, k) })
}

func TestAClosedPortCostsNoDatagramsOfOnesOwn(t *testing.T) {
	var said bytes.Buffer
	s := newScene(t)
	s.Args, s.Output = []string{s.Args[0], actFlag, "datagrams"}, &said
	must(heldTo(t, newest).Run(t.Context(), "a", s.Command))
	if worked := said.String() == "datagrams: <nil>\n"; worked != (abi() >= abiSockets) {
		t.Errorf("at ABI %d: %s", abi(), &said)
	}
}

func TestWallsHoldForOtherUsersAndWithoutNamespaces(t *testing.T) {
	dir := scratch(t)
	program := filepath.Join(dir, "test")
	check(t, os.Chmod(dir, 0o755))
	check(t, os.WriteFile(program, must(os.ReadFile("/proc/self/exe")), 0o755))
	users := map[string]*syscall.Credential{"this user": nil}
	if os.Geteuid() == 0 {
		users["nobody"] = &syscall.Credential{Uid: 65534, Gid: 65534}
	}
	for name, user := range users {
		for _, namespaces := range []bool{true, false} {
			if user == nil && namespaces {
				continue // as the tests run anyway
			}
			t.Run(fmt.Sprint(name, ", namespaces ", namespaces), func(t *testing.T) {
				if !namespaces {
					check(t, withoutNamespaces())
				}
				cmd := exec.Command(program, "-test.v", "-test.run", "^Test(WallsStop|Probe|Sessions|Wrap)")
				cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Credential: user}
				cmd.Env = []string{"PATH=/usr/bin:/bin", "GORACE=atexit_sleep_ms=0"}
				if said, err := cmd.CombinedOutput(); err != nil || !bytes.Contains(said, []byte("PASS: TestWallsStop")) {
					t.Fatalf("%v: %s", err, said)
				}
			})
		}
	}
}

func TestProbeSaysWhatHolds(t *testing.T) {
	if s := Probe(); !s.Holds() || len(s.Gaps) > 0 {
		t.Errorf("here: %+v", s)
	}
	if m, err := strongest(candidatesAt(min(4, abi()))); err != nil || len(m.strength().Gaps) > 0 {
		t.Errorf("at ABI 4: %+v, %v", m, err)
	}
	if _, err := strongest(candidatesAt(1)); err == nil || !strings.Contains(err.Error(), "5.19") {
		t.Errorf("at ABI 1: %v", err)
	}
}

// A process can have only one supervisor, and some containers bring their own.
func TestGapsAreNamedWhereNothingCanSupervise(t *testing.T) {
	check(t, withoutNamespaces()) // for a thread of its own
	defer os.NewFile(uintptr(must(install(filter{foreign: allow}, true))), "listener").Close()
	m, err := strongest(candidatesAt(min(4, abi())))
	want := []string{
		"signals to your other processes", "connections to unix sockets, named and abstract", "connections to pier's own port",
		"changes to the modes, owners and times of your other files", "reading your other terminals",
	}
	if err != nil || !slices.Equal(m.strength().Gaps, want) {
		t.Errorf("%+v, %v", m.strength(), err)
	}
}

func TestWrapConfinesAndPassesAllElseOn(t *testing.T) {
	atEachABI(t, []int{4, newest}, func(t *testing.T, k *Keeper) {
		dir := scratch(t)
		check(t, os.Mkdir(dir+"/inside", 0o700))
		wrapped := func(script string) *exec.Cmd {
			args := wrap(orders{true, *wallsAround(dir + "/inside"), must(k.means())}, []string{"sh", "-c", script})
			cmd := exec.Command(args[0], args[1:]...)
			cmd.Dir, cmd.Env = dir+"/inside", append(os.Environ(), "WORD=passed")
			return cmd
		}
		cmd := wrapped(`cat; echo $WORD; (: > ../out) || echo refused; sleep 60 & kill $! && exit 7`)
		cmd.Stdin = strings.NewReader("input ")
		if said, _ := cmd.Output(); string(said) != "input passed\nrefused\n" || cmd.ProcessState.ExitCode() != 7 {
			t.Errorf("%q, %v", said, cmd.ProcessState)
		}
		// The job waits until its command has ended.
		check(t, unix.Mkfifo(dir+"/inside/go", 0o600))
		check(t, wrapped(`(: < go; sleep 60 & kill $! && : > done) >/dev/null 2>&1 &`).Run())
		check(t, os.WriteFile(dir+"/inside/go", nil, 0))
		polltest.UntilNil(t, func() error { return unix.Access(dir+"/inside/done", 0) })
		for _, signal := range []syscall.Signal{unix.SIGTERM, unix.SIGKILL} {
			cmd, pid := wrapped("echo $$; exec sleep 60"), 0
			output := must(cmd.StdoutPipe())
			check(t, cmd.Start())
			must(fmt.Fscan(output, &pid))
			check(t, cmd.Process.Signal(signal))
			if err := cmd.Wait(); cmd.ProcessState.Sys().(syscall.WaitStatus).Signal() != signal {
				t.Errorf("after %v: %v", signal, err)
			}
			awaitEnd(t, pid)
		}
	})
}

func alive(pid int) bool {
	text, _ := os.ReadFile(fmt.Sprint("/proc/", pid, "/status"))
	state := field(text, "State")
	return len(state) > 0 && state[0] != "Z"
}

func awaitEnd(t *testing.T, pid int) {
	t.Helper()
	polltest.Until(t, "the end of a process", func() bool { return !alive(pid) })
}

func BenchmarkCall(b *testing.B) {
	c := Command{Args: []string{"/bin/true"}, Walls: wallsAround(scratch(b)), Output: new(bytes.Buffer)}
	b.Run("plain exec", func(b *testing.B) {
		for b.Loop() {
			must(exec.Command(c.Args[0]).CombinedOutput())
		}
	})
	for _, version := range []int{newest, 4} {
		k, name := heldTo(b, version), fmt.Sprint("ABI ", min(version, abi()))
		b.Run(name+" later", func(b *testing.B) {
			for b.Loop() {
				must(k.Run(context.Background(), "a", c))
			}
		})
		b.Run(name+" first", func(b *testing.B) {
			for b.Loop() {
				must(k.Run(context.Background(), "b", c))
				b.StopTimer()
				check(b, k.End("b"))
				b.StartTimer()
			}
		})
	}
}

func TestWallsFollowNoLinkThatCameAfterThem(t *testing.T) {
	dir := scratch(t)
	check(t, os.MkdirAll(dir+"/elsewhere/project", 0o755))
	check(t, os.Symlink("elsewhere", dir+"/work"))
	write := Command{Args: []string{"sh", "-c", ": > canary"}, Dir: dir + "/work/project", Walls: wallsAround(dir + "/work/project"), Output: io.Discard}
	if status := must(heldTo(t, newest).Run(t.Context(), "a", write)); status == 0 {
		t.Error("the folder that the link leads to could be written")
	}
}
