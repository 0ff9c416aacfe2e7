package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/pier/pier/internal/util/fspath"
)

const (
	toList = unix.LANDLOCK_ACCESS_FS_READ_DIR
	toRead = unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_EXECUTE
	// toConnect concerns only sockets that were made outside.
	toConnect = unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	// toWrite is every other right but that to make a device.
	toWrite = (toConnect - 1) &^ (unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK)
	// ofFiles are the rights that can be granted on something other than a folder.
	ofFiles = toRead | toConnect | unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE | unix.LANDLOCK_ACCESS_FS_IOCTL_DEV
)

// The versions of Landlock's ABI that matter. Before abiOldest, no file could move to another folder.
const (
	abiOldest   = 2
	abiTruncate = 3
	abiDevices  = 5
	abiScopes   = 6
	abiSockets  = 9
)

var rightsTo = map[Access]uint64{Hidden: 0, Read: toRead, Write: toWrite}

// abi returns the kernel's version of Landlock, or 0.
func abi() int {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return min(int(version), LatestABI)
}

// ruleset is Walls as Landlock takes them.
type ruleset struct {
	fd      uintptr
	handled uint64
}

func newRuleset(walls Walls, version int) (*ruleset, error) {
	attr := unix.LandlockRulesetAttr{Handled_access_fs: unix.LANDLOCK_ACCESS_FS_TRUNCATE - 1}
	if version < abiOldest {
		return nil, errors.New("this kernel has no Landlock, or one from before Linux 5.19")
	}
	if version >= abiTruncate {
		attr.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	if version >= abiDevices {
		attr.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_IOCTL_DEV
	}
	if version >= abiScopes {
		attr.Scoped = unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET | unix.LANDLOCK_SCOPE_SIGNAL
	}
	if version >= abiSockets {
		attr.Handled_access_fs |= toConnect
	}
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return nil, os.NewSyscallError("landlock_create_ruleset", errno)
	}
	r := &ruleset{fd, attr.Handled_access_fs}
	err := r.add("/", toList)
	for path := range walls.Paths {
		err = cmp.Or(err, r.grant(walls, path))
	}
	for _, path := range walls.Sockets {
		err = cmp.Or(err, r.add(path, toConnect))
	}
	if err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

// grant gives a path its access. Landlock only grants, and for a whole tree. So a folder that holds
// something with less gets only that, and the entries that it has now are granted one by one.
func (r *ruleset) grant(walls Walls, path string) error {
	least := walls.Throughout(path)
	if err := r.add(path, rightsTo[least]); err != nil || least == walls.At(path) {
		return err
	}
	entries, _ := os.ReadDir(path) // what cannot be listed gets nothing
	for _, entry := range entries {
		if entry.Type() != fs.ModeSymlink {
			if err := r.grant(walls, filepath.Join(path, entry.Name())); err != nil {
				return err
			}
		}
	}
	return nil
}

// add passes over a path that cannot be opened, which then has no rights of its own. It follows
// no link, as an earlier command may have put one in the place of a folder on the way.
func (r *ruleset) add(path string, rights uint64) error {
	if rights == 0 {
		return nil
	}
	file, err := fspath.OpenResolved(path, unix.O_PATH)
	if err != nil {
		return nil //nolint:nilerr // as above
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.IsDir() {
		rights &= ofFiles
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: rights & r.handled, Parent_fd: int32(file.Fd())}
	if rule.Allowed_access == 0 {
		return nil
	}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, r.fd, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	if errno != 0 && errno != unix.EBADFD { // Landlock takes no rule for a kernel object, such as a namespace
		return fmt.Errorf("grant %s: %w", path, errno)
	}
	return nil
}

// enforce confines the calling thread, and whatever it starts.
func (r *ruleset) enforce() error {
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, r.fd, 0, 0); errno != 0 {
		return os.NewSyscallError("landlock_restrict_self", errno)
	}
	return nil
}

func (r *ruleset) close() { _ = unix.Close(int(r.fd)) } // nothing was written
