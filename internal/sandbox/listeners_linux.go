package sandbox

import (
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// listener is a unix socket that takes connections, or datagrams.
type listener struct {
	inode       uint32
	kind, state int
	name        string
	// file is zero for an abstract one.
	file fileID
}

// fileID is in the kernel's own terms, which stat(2) translates on btrfs and overlays.
type fileID struct{ inode, device uint32 }

// madeInside returns nil if listeners match, and descendants of this process hold them all.
func madeInside(matches func(listener) bool, refusal error) error {
	all, err := listeners()
	if err != nil {
		return err
	}
	wanted := map[string]bool{}
	for _, l := range all {
		if matches(l) {
			wanted[fmt.Sprintf("socket:[%d]", l.inode)] = true
		}
	}
	if len(wanted) == 0 {
		return unix.ECONNREFUSED // by which programs know a stale socket
	}
	for _, pid := range slices.Backward(numbered("/proc")) {
		if descends(pid) != nil {
			continue
		}
		for _, fd := range numbered(fmt.Sprintf("/proc/%d/fd", pid)) {
			held, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", pid, fd)) // it may have been closed
			if delete(wanted, held); len(wanted) == 0 {
				return nil
			}
		}
	}
	return refusal
}

// boundTo matches the listener behind an open file, which was found among the caller's mounts.
func boundTo(file int, caller status) func(listener) bool {
	// Without these, nothing matches.
	info, _ := os.ReadFile(fmt.Sprint("/proc/self/fdinfo/", file))
	mounts, _ := os.ReadFile(fmt.Sprintf("/proc/%d/mountinfo", caller.thread))
	_, mount, _ := strings.Cut("\n"+string(mounts), fmt.Sprintf("\n%d ", numberIn(info, "mnt_id", 0)))
	var parent, major, minor uint32
	_, err := fmt.Sscanf(mount, "%d %d:%d", &parent, &major, &minor)
	id := fileID{uint32(numberIn(info, "ino", 0)), major<<20 | minor}
	return func(l listener) bool { return err == nil && l.file == id }
}

// listeners asks the kernel for those of this network namespace, as sock_diag(7) describes.
func listeners() (all []listener, err error) {
	const established, closed, listening, showName, showFile = 1, 7, 10, 1, 2
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return nil, os.NewSyscallError("sock_diag", err)
	}
	defer unix.Close(fd)                                            //nolint:errcheck // all has been read
	question, _ := binary.Append(nil, binary.NativeEndian, struct { // of a fixed size
		unix.NlMsghdr
		Family                uint8
		_                     [3]byte
		States, _, Show, _, _ uint32
	}{
		NlMsghdr: unix.NlMsghdr{Len: unix.SizeofNlMsghdr + 24, Type: unix.SOCK_DIAG_BY_FAMILY, Flags: unix.NLM_F_REQUEST | unix.NLM_F_DUMP},
		Family:   unix.AF_UNIX, States: 1<<established | 1<<closed | 1<<listening, Show: showName | showFile,
	})
	_, err = unix.Write(fd, question)
	for buffer := make([]byte, 32<<10); err == nil; {
		var n int
		if n, err = unix.Read(fd, buffer); err != nil {
			break
		}
		var messages []syscall.NetlinkMessage
		messages, err = syscall.ParseNetlinkMessage(buffer[:n])
		for _, m := range messages {
			if m.Header.Type == unix.SOCK_DIAG_BY_FAMILY {
				if l := parseListener(m.Data); l.state == listening || l.kind == unix.SOCK_DGRAM {
					all = append(all, l)
				}
			} else if code := int32(binary.NativeEndian.Uint32(m.Data)); code != 0 {
				err = unix.Errno(-code)
			} else {
				return all, nil
			}
		}
	}
	return nil, os.NewSyscallError("sock_diag", err)
}

// parseListener reads struct unix_diag_msg and its attributes.
func parseListener(data []byte) listener {
	const name, file = 0, 1
	order := binary.NativeEndian
	if len(data) < 16 {
		return listener{}
	}
	l := listener{kind: int(data[1]), state: int(data[2]), inode: order.Uint32(data[4:])}
	for rest := data[16:]; len(rest) >= 4; {
		size := int(order.Uint16(rest))
		if size < 4 || size > len(rest) {
			break
		}
		switch kind, value := order.Uint16(rest[2:]), rest[4:size]; {
		case kind == name:
			l.name = string(value)
		case kind == file && len(value) >= 8:
			l.file = fileID{order.Uint32(value), order.Uint32(value[4:])}
		}
		rest = rest[min(len(rest), (size+3)&^3):]
	}
	return l
}
