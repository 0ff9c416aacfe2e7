package program

import (
	"net"
	"strings"
)

// IsLocalHost reports whether a host name or address means this machine.
func IsLocalHost(host string) bool {
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	if ip := net.ParseIP(host); ip != nil {
		return ip.IsLoopback() || ip.IsUnspecified()
	}
	// Resolvers also take addresses with parts left out, or as one number.
	short := strings.HasPrefix(host, "127.") && strings.Trim(host, "0123456789.") == ""
	return short || host == "" || host == "0" || host == "2130706433" || host == "0x7f000001" ||
		host == "localhost" || strings.HasSuffix(host, ".localhost")
}
