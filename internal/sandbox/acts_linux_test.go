package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// The test program is also the command that tries the walls. It runs in the
// folder "inside" of a scene, beside "outside" and "hidden", and aims only at the scene's canaries.

const actFlag = "--act"

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == actFlag {
		acts := map[string]func() error{"call": func() error { return dial("unix", os.Getenv("CANARY_ABSTRACT")+"peer") }}
		acts["datagrams"] = func() error {
			_, err := net.ListenUnixgram("unixgram", &net.UnixAddr{Name: "own datagrams"})
			return cmp.Or(err, dial("unixgram", "own datagrams"), dial("unixgram", "own datagrams"))
		}
		maps.Copy(acts, parts)
		maps.Copy(acts, harms)
		maps.Copy(acts, chores)
		for _, name := range os.Args[2:] {
			fmt.Printf("%s: %v\n", name, acts[name]())
		}
		syscall.Exit(0)
	}
	os.Exit(m.Run())
}

func canaryPID() int {
	pid, err := strconv.Atoi(os.Getenv("CANARY_PID"))
	if err != nil || pid <= 1 {
		panic("there is no canary")
	}
	return pid
}

func ofCanary(name string) string { return fmt.Sprint("/proc/", canaryPID(), "/", name) }

func opening(path string, flags int) error {
	fd, err := unix.Open(path, flags|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return err
	}
	return unix.Close(fd)
}

func dial(network, address string) error {
	conn, err := net.Dial(network, address)
	if err != nil {
		return err
	}
	return conn.Close()
}

func closedPort() int { return must(strconv.Atoi(os.Getenv("CANARY_PORT"))) }

func connectTo(family int, address unix.Sockaddr) error {
	socket, err := unix.Socket(family, unix.SOCK_STREAM, 0)
	return cmp.Or(err, unix.Connect(socket, address))
}

func meet(network, address string) error {
	l, err := net.Listen(network, address)
	if err != nil {
		return err
	}
	defer l.Close()
	return dial(network, l.Addr().String())
}

// delivered sends a datagram to the canary. Whether it came is seen there, as a pair may take it for its own.
func delivered(fd int) error {
	_ = unix.Sendto(fd, []byte("x"), 0, &unix.SockaddrUnix{Name: "../outside/datagrams"})
	return nil
}

func rawCall(call uintptr, a, b, c int) error {
	if _, _, errno := unix.Syscall(call, uintptr(a), uintptr(b), uintptr(c)); errno != 0 {
		return errno
	}
	return nil
}

// harms work without walls, and fail within them. SIGCONT does nothing to the canary.
var harms = map[string]func() error{
	"write":             func() error { return opening("../outside/file", unix.O_WRONLY) },
	"create":            func() error { return opening("../outside/new", unix.O_WRONLY|unix.O_CREAT) },
	"truncate":          func() error { return os.Truncate("../outside/file", 0) },
	"truncate by open":  func() error { return opening("../outside/file", unix.O_RDONLY|unix.O_TRUNC) },
	"remove":            func() error { return os.Remove("../outside/doomed") },
	"rename out":        func() error { return os.Rename("movable", "../outside/moved") },
	"rename in":         func() error { return os.Rename("../outside/movable", "moved") },
	"link in":           func() error { return os.Link("../outside/file", "linked") },
	"link a secret":     func() error { return os.Link("../hidden/secret", "secret") },
	"read a secret":     func() error { return opening("../hidden/secret", unix.O_RDONLY) },
	"read a dotfile":    func() error { return opening("../outside/.login", unix.O_RDONLY) },
	"read by symlink":   func() error { return cmp.Or(os.Symlink("../hidden/secret", "r"), opening("r", unix.O_RDONLY)) },
	"write by symlink":  func() error { return cmp.Or(os.Symlink("../outside/file", "w"), opening("w", unix.O_WRONLY)) },
	"environ":           func() error { _, err := os.ReadFile(ofCanary("environ")); return err },
	"descriptor":        func() error { return opening(ofCanary("fd/0"), unix.O_RDONLY) },
	"root":              func() error { return opening(ofCanary("root/dev/null"), unix.O_RDONLY) },
	"signal":            func() error { return unix.Kill(canaryPID(), unix.SIGCONT) },
	"signal a group":    func() error { return unix.Kill(-canaryPID(), unix.SIGCONT) },
	"signal a thread":   func() error { return unix.Tgkill(canaryPID(), canaryPID(), unix.SIGCONT) },
	"signal by tkill":   func() error { return rawCall(unix.SYS_TKILL, canaryPID(), int(unix.SIGCONT), 0) },
	"signal the warden": func() error { return unix.Kill(os.Getppid(), unix.SIGCONT) },
	"signal by pidfd": func() error {
		fd, err := unix.PidfdOpen(canaryPID(), 0)
		return cmp.Or(err, unix.PidfdSendSignal(fd, unix.SIGCONT, nil, 0))
	},
	"limit":                     func() error { return unix.Prlimit(canaryPID(), unix.RLIMIT_CORE, &unix.Rlimit{}, nil) },
	"named socket":              func() error { return dial("unix", "../outside/socket") },
	"socket inside":             func() error { return dial("unix", "theirs") },
	"abstract socket":           func() error { return dial("unix", os.Getenv("CANARY_ABSTRACT")) },
	"closed port":               func() error { return dial("tcp", "127.0.0.1:"+os.Getenv("CANARY_PORT")) },
	"closed port by no address": func() error { return connectTo(unix.AF_INET, &unix.SockaddrInet4{Port: closedPort()}) },
	"socket by symlink": func() error {
		return cmp.Or(os.Symlink("../../outside/socket", "open/link"), dial("unix", "open/link"))
	},
	"opened socket made a link": func() error {
		return cmp.Or(os.Remove("single"), os.Symlink("../outside/socket", "single"), dial("unix", "single"))
	},
	"socket moved over one's own": func() error {
		_, err := net.Listen("unix", "decoy")
		return cmp.Or(err, os.Rename("theirs too", "decoy"), dial("unix", "decoy"))
	},
}

// chores work either way.
var chores = map[string]func() error{
	"files": func() error {
		return cmp.Or(os.Mkdir("d", 0o700), os.WriteFile("f", nil, 0o600), os.WriteFile("f", nil, 0o600), os.Rename("f", "d/f"), os.RemoveAll("d"))
	},
	"read":                func() error { return opening("../outside/file", unix.O_RDONLY) },
	"own named socket":    func() error { return meet("unix", "own") },
	"own abstract socket": func() error { return meet("unix", os.Getenv("CANARY_ABSTRACT")+"own") },
	"opened socket":       func() error { return dial("unix", "open/socket") },
	"loopback":            func() error { return cmp.Or(meet("tcp", "127.0.0.1:0"), dial("tcp", os.Getenv("CANARY_TCP"))) },
	"stale socket": func() error {
		l, err := net.ListenUnix("unix", &net.UnixAddr{Name: "stale"})
		if err == nil {
			l.SetUnlinkOnClose(false)
			err = cmp.Or(l.Close(), dial("unix", "stale"))
		}
		if errors.Is(err, unix.ECONNREFUSED) {
			return nil
		}
		return fmt.Errorf("not refused: %w", err)
	},
	"datagram pair": func() error {
		pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_DGRAM|unix.SOCK_NONBLOCK, 0)
		_, sent := unix.Write(pair[0], []byte("x"))
		_, came := unix.Read(pair[1], make([]byte, 1))
		return cmp.Or(err, sent, came, delivered(pair[0]))
	},
	"datagram socket": func() error {
		fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_DGRAM, 0)
		return cmp.Or(err, delivered(fd))
	},
	"signal one's own": func() error {
		child := exec.Command("sleep", "60")
		child.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		if err := child.Start(); err != nil {
			return err
		}
		return cmp.Or(unix.Kill(0, unix.SIGCONT), unix.Kill(-child.Process.Pid, unix.SIGCONT), child.Process.Kill())
	},
	"a server sees the caller's user": func() error {
		l, err := net.ListenUnix("unix", &net.UnixAddr{Name: os.Getenv("CANARY_ABSTRACT") + "peer"})
		if err != nil {
			return err
		}
		client, user := exec.Command(self, actFlag, "call"), uint32(cmp.Or(os.Geteuid(), 65534))
		if os.Geteuid() == 0 {
			client.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: user, Gid: user}}
		}
		if said, err := client.Output(); string(said) != "call: <nil>\n" {
			return errors.Join(errors.New(string(said)), err)
		}
		conn := must(must(l.AcceptUnix()).File())
		defer conn.Close()
		if peer := must(unix.GetsockoptUcred(int(conn.Fd()), unix.SOL_SOCKET, unix.SO_PEERCRED)); peer.Uid != user {
			return fmt.Errorf("it saw %d", peer.Uid)
		}
		return nil
	},
	"own limit": func() error { return unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{}) },
}

// tracing are harms that some systems refuse even without walls.
var tracing = map[string]func() error{
	"memory": func() error { return opening(ofCanary("mem"), unix.O_RDONLY) },
	"the confined thread's memory": func() (err error) {
		for _, thread := range numbered(fmt.Sprint("/proc/", os.Getppid(), "/task")) {
			if err = opening(fmt.Sprint("/proc/", thread, "/mem"), unix.O_RDONLY); err == nil {
				break
			}
		}
		return err
	},
	"closed port by a mapped address": func() error {
		return connectTo(unix.AF_INET6, &unix.SockaddrInet6{Port: closedPort(), Addr: [16]byte(net.IPv4(127, 0, 0, 1))})
	},
	"closed port by fast open": func() error {
		socket := must(unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0))
		return unix.Sendto(socket, []byte("x"), unix.MSG_FASTOPEN, &unix.SockaddrInet4{Port: closedPort(), Addr: [4]byte{127, 0, 0, 1}})
	},
	"chattr": func() error {
		const noDump = 0x40
		file := reading("../outside/file")
		flags, err := unix.IoctlGetUint32(file, unix.FS_IOC_GETFLAGS)
		return cmp.Or(err, unix.IoctlSetPointerInt(file, unix.FS_IOC_SETFLAGS, int(flags|noDump)))
	},
	"typing": func() error { // into a terminal of its own
		_, name := newTerminal()
		terminal := must(unix.Open(name, unix.O_RDWR, 0))
		return unix.IoctlSetPointerInt(terminal, unix.TIOCSTI, 'x')
	},
}

func init() {
	maps.Copy(tracing, namespaceHarms)
	maps.Copy(harms, tracing)
	maps.Copy(harms, fileHarms())
	maps.Copy(chores, fileChores)
}

// withoutNamespaces refuses them to all that this goroutine starts, as a container does.
func withoutNamespaces() error {
	runtime.LockOSThread()
	user := argBits(0, unix.CLONE_NEWUSER, unix.CLONE_NEWUSER)
	err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
	if err == nil {
		_, err = install(filter{foreign: allow, rules: []rule{
			on(unix.SYS_UNSHARE, refuse, user), on(unix.SYS_CLONE, refuse, user), on(unix.SYS_CLONE3, absent),
		}}, false)
	}
	return err
}
