package failure

import (
	"cmp"
	"net/netip"
	"net/url"
	"regexp"
	"strings"
	"unicode"
)

var (
	// unanswered is how adapters begin when no reply came. pi tunnels even plain HTTP through a proxy,
	// so a proxy's refusal is one of these too, and any HTTP status is the model's own.
	unanswered = regexp.MustCompile(`^(?:connection error|fetch failed|connect e[a-z]+ |getaddrinfo )`)
	// tunnelled means that the proxy let the request through, and the model was slow.
	tunnelled = regexp.MustCompile(`headers timeout`)
)

// blamedProxy returns the variable whose proxy kept a request from a model on this machine, if one did.
func blamedProxy(text string, r Report) string {
	if !unanswered.MatchString(text) || tunnelled.MatchString(text) {
		return ""
	}
	model, err := url.Parse(r.BaseURL)
	if err != nil {
		return ""
	}
	host := strings.TrimSuffix(strings.ToLower(model.Hostname()), ".")
	if !onThisMachine(host) {
		return ""
	}

	// The rest follows undici's EnvHttpProxyAgent, which pi installs. Unlike Go, it makes no exception
	// for loopback, knows no address ranges, and falls back from HTTPS_PROXY to HTTP_PROXY. It ignores ALL_PROXY.
	candidates, defaultPort := []string{"http_proxy"}, "80"
	if model.Scheme == "https" {
		candidates, defaultPort = []string{"https_proxy", "http_proxy"}, "443"
	}
	if exempt(r.Proxies[spelling(r.Proxies, "no_proxy")], host, cmp.Or(model.Port(), defaultPort)) {
		return ""
	}
	for _, candidate := range candidates {
		if name := spelling(r.Proxies, candidate); r.Proxies[name] != "" {
			return name
		}
	}
	return ""
}

func onThisMachine(host string) bool {
	if address, err := netip.ParseAddr(host); err == nil {
		return address.IsLoopback() || address.IsUnspecified()
	}
	return host == "localhost" || strings.HasSuffix(host, ".localhost")
}

// spelling returns the name that counts: the one in lower case if it is set, even to nothing.
func spelling(variables map[string]string, lower string) string {
	if _, set := variables[lower]; set {
		return lower
	}
	return strings.ToUpper(lower)
}

// withPort takes an IPv6 address for a host with a port only if it is in brackets.
var withPort = regexp.MustCompile(`^(\[.+\]|[^:]+):(\d+)$`)

// exempt reports whether NO_PROXY lists a host. Hosts compare as text, so localhost does not cover 127.0.0.1.
func exempt(list, host, port string) bool {
	isSeparator := func(r rune) bool { return r == ',' || unicode.IsSpace(r) }
	for _, entry := range strings.FieldsFunc(strings.ToLower(list), isSeparator) {
		if match := withPort.FindStringSubmatch(entry); match != nil {
			if only := digits(match[2]); only != 0 && only != digits(port) {
				continue
			}
			entry = match[1]
		}
		name, onlyBelow := strings.CutPrefix(strings.Trim(entry, "[]"), "*.")
		name = strings.TrimSuffix(strings.TrimPrefix(name, "."), ".")
		if name == "*" || host == name && !onlyBelow || strings.HasSuffix(host, "."+name) {
			return true
		}
	}
	return false
}
