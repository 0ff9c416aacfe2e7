package ports

import (
	"context"
	"net/netip"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// Without cgo, only lsof can tell.
func listening(pids []int) (found []netip.AddrPort) {
	var list []string
	for _, pid := range pids {
		list = append(list, strconv.Itoa(pid))
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	// It fails if it finds none.
	output, _ := exec.CommandContext(ctx, "/usr/sbin/lsof", "-nP", "-Fn", "-a", "-iTCP", "-sTCP:LISTEN", "-p", strings.Join(list, ",")).Output()
	for field := range strings.FieldsSeq(string(output)) {
		name, isName := strings.CutPrefix(field, "n")
		if address, err := netip.ParseAddrPort(strings.Replace(name, "*", "0.0.0.0", 1)); isName && err == nil {
			found = append(found, address)
		}
	}
	return found
}
