package program

import (
	"cmp"
	"net"
	"path"
	"slices"
	"strings"

	"github.com/pier/pier/internal/gate/effect"
	"github.com/pier/pier/internal/gate/word"
)

// location is the parts of a URL that matter. Unlike net/url it takes partly known text, and text
// without a scheme, as programs do.
type location struct{ scheme, host, port, rest string }

func parseURL(text string) (location, bool) {
	var l location
	if scheme, rest, ok := strings.Cut(text, "://"); ok {
		l.scheme, text = strings.ToLower(scheme), rest
	}
	if end := strings.IndexAny(text, "/?#"); end >= 0 {
		text, l.rest = text[:end], text[end:]
	}
	l.host = text[strings.LastIndexByte(text, '@')+1:]
	if host, port, err := net.SplitHostPort(l.host); err == nil {
		l.host, l.port = host, port
	}
	l.host = strings.Trim(l.host, "[]")
	return l, text != ""
}

func (l location) address() string { return net.JoinHostPort(l.host, cmp.Or(l.port, "80")) }

// host stops a client whose server, given by name or URL, is on another machine.
func (d *description) host(text string) {
	l, _ := parseURL(text)
	if word.Set(`unix file sqlite*`).Has(l.scheme) || word.Set(`file:* sqlite:* /* ./*`).Has(text) {
		return
	}
	if !IsLocalHost(l.host) {
		d.risk("acts on a server on another machine")
	}
}

// metadataHosts hand a cloud machine its credentials.
const metadataHosts word.Set = `169.254.* metadata.google.internal metadata fd00:ec2::254 100.100.100.200`

// request records a request for a URL. sends says that it carries data or changes something.
func (d *description) request(url string, sends bool) location {
	l, _ := parseURL(url)
	if l.scheme == "file" {
		if d.take(asRead, l.rest); sends {
			d.take(asWrite, l.rest)
		}
		return l
	}
	d.add(effect.Connect, l.address())
	switch {
	case IsLocalHost(l.host):
	case metadataHosts.Has(l.host):
		d.risk(outcomes["reveals"])
	case sends, carriesData(url):
		d.risk(outcomes["uploads"])
	case !word.Set(`http https ftp`).Has(cmp.Or(l.scheme, "http")):
		d.risk(effect.OpensConnection)
	}
	return l
}

// carriesData reports whether text holds a credential or what a file holds.
func carriesData(text string) bool { return strings.ContainsAny(text, word.Secret+word.Content) }

// fetch handles curl and wget.
func (d *description) fetch(a arguments) {
	const bodies word.Set = `--data* --json --form* --upload-file --post-* --body-*`
	isCurl := d.name == "curl"
	payloads := a.values(bodies)
	if isCurl {
		payloads = append(payloads, a.values("-d -F -T")...)
	}
	for _, o := range a.options {
		if _, file, ok := strings.Cut(o.value, "@"); ok && isCurl && word.Set(`--data* --json --form -d -F -H --header --url-query`).Has(o.name) {
			file, _, _ = strings.Cut(file, ";")
			d.take(asRead, file)
		}
	}
	method := strings.ToUpper(cmp.Or(first(a.values("-X --request --method")), "GET"))
	sends := len(payloads) > 0 && !a.has("-G --get") || !word.Set(`GET HEAD OPTIONS`).Has(method) || d.shown != "" ||
		slices.ContainsFunc(a.options, func(o option) bool { return carriesData(o.value) })
	if a.has("-K --config --unix-socket --abstract-unix-socket --resolve --connect-to") && isCurl || a.has("-e --execute --use-askpass") && !isCurl {
		d.unclear("has an option that changes where its request goes")
	}
	for _, url := range append(a.texts(), a.values("--url")...) {
		l := d.request(url, sends)
		if a.has("-O --remote-name --remote-name-all") == isCurl && (isCurl || !a.has("--output-document --spider")) {
			d.take(asWrite, savedName(l))
		}
	}
	d.work()
	d.Saved = word.Fetched
	d.print(word.Fetched)
}

func (d *description) download(a arguments) {
	for _, url := range a.texts() {
		d.take(asWrite, savedName(d.request(url, false)))
	}
	d.Saved = word.Fetched
}

// savedName returns the name that a download gets unless it is given one.
func savedName(l location) string {
	name, _, _ := strings.Cut(path.Base("/"+l.rest), "?")
	if name == "/" || !word.Known(name) {
		return word.Name
	}
	return name
}

// httpie handles clients that take a method, a URL and then items of data.
func (d *description) httpie(a arguments) {
	args, sends := a.texts(), d.Stdin != "" || a.has("--raw")
	if method := first(args); method != "" && strings.Trim(method, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == "" {
		args, sends = args[1:], sends || method != "GET" && method != "HEAD"
	}
	if len(args) == 0 {
		return
	}
	for _, item := range args[1:] {
		if _, file, ok := strings.Cut(item, "@"); ok {
			d.take(asRead, file)
		}
		sends = sends || !strings.Contains(item, "==") && strings.ContainsAny(item, "=@") || carriesData(item)
	}
	d.request(args[0], sends)
	d.Saved = word.Fetched
	d.print(word.Fetched)
}

// socket handles nc and telnet: a host, then a port.
func (d *description) socket(a arguments) {
	args := append(a.texts(), "", "")
	d.add(effect.Connect, net.JoinHostPort(args[0], args[1]))
	if !IsLocalHost(args[0]) {
		d.risk(effect.OpensConnection)
	}
	d.print(word.Fetched)
}
