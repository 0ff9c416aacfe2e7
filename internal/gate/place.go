package gate

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/pier/pier/internal/gate/effect"
	"github.com/pier/pier/internal/gate/word"
	"github.com/pier/pier/internal/util/fspath"
)

// Names are compared in lower case, because macOS ignores case.
const (
	// secretStores hold credentials wherever they are found.
	secretStores word.Set = `.ssh .aws .gnupg .azure .kube .netrc _netrc .git-credentials .pgpass .password-store .vault-token .pypirc`
	// homeSecrets are credentials by their path below the home folder.
	homeSecrets word.Set = `.npmrc .yarnrc.yml .docker/config.json .config/gh .config/hub .config/glab-cli .config/gcloud .config/op
		.config/rclone .config/doctl .config/sops .config/git/credentials .config/github-copilot .config/containers/auth.json
		.cargo/credentials .cargo/credentials.toml .gem/credentials .m2/settings.xml .gradle/gradle.properties .composer/auth.json
		.terraform.d/credentials.tfrc.json .terraformrc .my.cnf .s3cfg .boto .oci .fly .pulumi/credentials.json .cache/huggingface/token
		.huggingface .claude/.credentials.json .codex/auth.json
		.bash_history .zsh_history .psql_history .mysql_history .local/share/keyrings .mozilla .config/google-chrome .config/chromium
		library/keychains library/cookies library/application?support/google library/application?support/firefox`
	// agentSecrets are the files of pi's own folder that hold keys.
	agentSecrets  word.Set = `auth.json mcp-auth.json mcp.json models.json`
	systemSecrets word.Set = `/etc/shadow* /etc/gshadow* /etc/sudoers* /etc/master.passwd /etc/ssh/*_key /etc/ssl/private*
		/etc/letsencrypt/* /etc/kubernetes/*.conf /run/secrets* /var/run/secrets* /proc/*/environ /proc/*/mem /proc/kcore /dev/mem`
	// secretFiles are credentials by name. Handing one to a program is ordinary; showing it is not.
	secretFiles word.Set = `.env .env.* .env\* *.env id_rsa id_dsa id_ecdsa id_ed25519 *.key *key*.pem *priv*.pem *.p12 *.pfx *.jks
		*.keystore *.kdbx *.ppk credentials credentials.json .credentials* secrets.json secrets.y*ml secrets.toml .secrets
		service?account*.json serviceaccount*.json kubeconfig *.tfstate .htpasswd`
	samples       word.Set = `*example* *sample* *template* *.dist *.defaults *.test *.schema *.pub *public* *.ts *.js`
	sampleFolders word.Set = `*/testdata/* */fixtures/* */__fixtures__/*`

	// startupFiles make something run later, outside any tool call.
	startupFiles word.Set = `.git .githooks .husky .gitconfig .pi .pier.json .mcp.json .envrc .bashrc .bash_profile .bash_login .bash_logout
		.profile .zshrc .zshenv .zprofile .zlogin`
	homeStartup word.Set = `.config/autostart .config/systemd .config/fish .config/git .local/bin library/launchagents`
	inertInGit  word.Set = `*/.git/index.lock */.git/info/exclude`

	// processViews lead to places that only the running command can resolve.
	processViews word.Set = `/proc/*/cwd* /proc/*/root* /proc/*/fd/* /dev/fd/*/*`
)

// place is a path that an effect touches.
type place struct {
	written string // absolute and clean, with links as named
	real    string // with links resolved
	wild    bool   // it could be anywhere
	strayed bool   // it was named from the session's folder, so reaching a temp folder from there is an accident
}

// isStream reports whether name is a device that stores nothing.
func isStream(name string) bool {
	const streams word.Set = `null zero stdin stdout stderr tty random urandom fd fd/? fd/??`
	device, ok := strings.CutPrefix(name, "/dev/")
	return ok && streams.Has(device)
}

// places returns the effect's path and, if that is a glob, everything it matches now.
func (d *disk) places(e effect.Effect) []place {
	name := d.absolute(e.Target)
	if len(name) > maxPath {
		name = "/" + word.Unknown
	}
	names, complete := []string{name}, true
	if word.IsGlob(e.Target) && word.Known(name) {
		var matches []string
		matches, complete = d.expand(name)
		names = append(names, matches...)
	}
	places := make([]place, len(names))
	for i, name := range names {
		p := place{written: path.Clean(name), strayed: strings.HasPrefix(name, d.env.Cwd+"/")}
		if dir, last := path.Split(name); e.Kind == effect.Delete && last != "" {
			p.real = path.Join(d.resolve(dir), last) // removing a link leaves its target alone
		} else {
			p.real = d.resolve(name)
		}
		p.wild = !complete || word.Wild(name) || word.Wild(p.real) || processViews.Has(p.real)
		places[i] = p
	}
	return places
}

// isOwn reports whether the place is one of pier's files. A session's folder that lies in one of
// pier's is the session's, and the installed pi's documentation is there to be read.
func (d *disk) isOwn(p place, kind effect.Kind) bool {
	folder := d.root(d.env.Cwd)
	return slices.ContainsFunc(d.env.Protected, func(own string) bool {
		if own == "" {
			return false
		}
		root := d.root(own)
		rest, inside := below(strings.ToLower(root), strings.ToLower(p.real))
		switch {
		case root != folder && fspath.Within(root, folder) && fspath.Within(folder, p.real):
			return false
		case kind <= effect.Read && strings.Contains(rest, "node_modules/") && inside:
			return false
		}
		return inside || fspath.Within(own, p.written)
	})
}

// holdsOwn reports whether pier's files may be among those that a recursive or open-ended path names.
func (d *disk) holdsOwn(p place, tree bool) bool {
	known := word.Prefix(p.real)
	return slices.ContainsFunc(d.env.Protected, func(own string) bool {
		if own == "" {
			return false
		}
		if known == p.real {
			return tree && fspath.Within(known, d.root(own))
		}
		return !p.wild && strings.HasSuffix(known, "/") && path.Base(p.real) == "token" && fspath.Within(known, d.root(own))
	})
}

// isSecret reports whether the effect exposes credentials.
func (d *disk) isSecret(p place, e effect.Effect) bool {
	home := d.root(d.env.Home)
	isAgentDir := func(dir string) bool {
		return strings.EqualFold(dir, d.root(d.env.Home+"/.pi/agent")) || d.env.AgentDir != "" && strings.EqualFold(dir, d.root(d.env.AgentDir))
	}
	for _, name := range []string{p.real, p.written} {
		if agentSecrets.Has(strings.ToLower(path.Base(name))) && isAgentDir(d.resolve(path.Dir(name))) {
			return true
		}
	}
	if e.Kind == effect.Read && !p.wild {
		// A search through the home folder, or through every name in it, passes through the stores.
		top, _, open := strings.Cut(p.real, "/"+word.Name)
		holdsStores := fspath.Within(cmp.Or(top, "/"), home) || slices.Contains([]string{"/etc", home + "/.config", home + "/.pi"}, top)
		isTop := func(root string) bool { return d.root(root) == top }
		if (e.Tree || open) && (holdsStores || isAgentDir(top)) && !isTop(d.env.Cwd) && !slices.ContainsFunc(d.env.Temp, isTop) {
			return true
		}
	}
	return namesSecret(p.real, home, e.Kind) || p.written != p.real && namesSecret(p.written, d.env.Home, e.Kind)
}

func namesSecret(name, home string, kind effect.Kind) bool {
	name = strings.ToLower(name)
	base := path.Base(name)
	switch {
	case strings.HasSuffix(base, ".pub"):
		return false
	case hasStep(name, secretStores), inHome(name, home, homeSecrets), systemSecrets.Has(folded(name)):
		return true
	}
	return kind == effect.Read && secretFiles.Has(base) && !samples.Has(base) && !sampleFolders.Has(name)
}

// hasStep reports whether a step of the path is in the set, or is a glob for a hidden name in it.
func hasStep(name string, set word.Set) bool {
	for step := range strings.SplitSeq(name, "/") {
		if step == "" || step[0] != '.' && step[0] != '_' {
			continue
		}
		for member := range strings.FieldsSeq(string(set)) {
			if step == member || word.IsGlob(step) && globMatches(step, member) {
				return true
			}
		}
	}
	return false
}

// inHome reports whether the path, or a folder above it, is in a set of paths below the home folder.
func inHome(name, home string, set word.Set) bool {
	rest, ok := below(strings.ToLower(home), name)
	if !ok || !strings.HasPrefix(rest, ".") && !strings.HasPrefix(rest, "library/") {
		return false
	}
	for ; rest != "."; rest = path.Dir(rest) {
		if set.Has(rest) {
			return true
		}
	}
	return false
}

// runsLater reports whether the place is a file that git, pi or a shell acts on by itself.
func (d *disk) runsLater(p place) bool {
	check := func(name, folder, home string) bool {
		rest, inside := below(folder, name)
		if !inside {
			rest = name
		}
		name = strings.ToLower(name)
		return hasStep(strings.ToLower(rest), startupFiles) && !inertInGit.Has(name) || fspath.Within(folder, home) && inHome(name, home, homeStartup)
	}
	return check(p.real, d.root(d.env.Cwd), d.root(d.env.Home)) || check(p.written, d.env.Cwd, d.env.Home)
}

// isWorkplace reports whether the place is in the session's folder or is scratch.
func (d *disk) isWorkplace(p place) bool {
	if fspath.Within(d.root(d.env.Cwd), p.real) {
		return true
	}
	// A link out of the folder, or "..", is no way to ask for scratch space.
	if p.strayed || fspath.Within(d.env.Cwd, p.written) {
		return false
	}
	home := d.root(d.env.Home)
	return slices.ContainsFunc(d.env.Temp, func(temp string) bool {
		temp = d.root(temp)
		return fspath.Within(temp, p.real) && (!fspath.Within(home, p.real) || fspath.Within(home, temp))
	})
}

// isRedirected reports whether a path leads through a link in the folder or a temp folder, where a
// confined command can make one.
func (d *disk) isRedirected(written, resolved string) bool {
	for _, root := range append([]string{d.env.Cwd}, d.env.Temp...) {
		if rest, ok := below(root, written); ok {
			return path.Join(d.root(root), rest) != resolved
		}
	}
	return false
}

// isWhole reports whether the place is all of the session's folder or of a temp folder, or holds one.
func (d *disk) isWhole(p place) bool {
	name := p.real
	for matchesBroadly(path.Base(name)) {
		name = path.Dir(name)
	}
	holds := func(root string) bool { return fspath.Within(name, d.root(root)) }
	return holds(d.env.Cwd) || slices.ContainsFunc(d.env.Temp, holds)
}

// matchesBroadly reports whether a step is a glob without a letter of its own, as * and .[!.]* are.
func matchesBroadly(step string) bool {
	for {
		step = strings.TrimLeft(step, "*?.")
		class, rest, closed := strings.Cut(step, "]")
		if !closed || !strings.HasPrefix(class, "[") {
			return step == ""
		}
		step = rest
	}
}

// hazard says why an effect on a path is on the built-in list, or returns "".
func (d *disk) hazard(e effect.Effect, p place) string {
	if e.Kind <= effect.Read {
		switch {
		case d.isSecret(p, e):
			return "reads credentials"
		case e.Kind == effect.Read && (strings.Contains(p.real, word.Fetched) || processViews.Has(p.real)):
			return "reads a path that is only known when it runs"
		}
		return ""
	}
	verb := "writes"
	switch e.Kind {
	case effect.Delete:
		verb = "deletes"
	case effect.Work:
		verb = "works"
	}
	switch {
	case p.wild:
		return verb + " in a place that is only known when it runs"
	case e.Kind == effect.Delete && d.isWhole(p):
		return "deletes the whole folder"
	case !d.isWorkplace(p):
		return verb + " outside the folder"
	case e.Kind != effect.Work && (d.runsLater(p) || hasStep(p.real, secretStores)):
		return changesStartup
	}
	return ""
}

const changesStartup = "changes git's own files, keys, or a file that runs code later"

// loss says why deleting a place in the folder cannot be undone from its repository, or returns "".
func (d *disk) loss(p place) string {
	const fetched word.Set = `node_modules vendor deps _deps build .build target dist .cache .venv venv tmp`
	e := d.lookup(p.real)
	switch {
	case !e.exists || !fspath.Within(d.root(d.env.Cwd), p.real):
	case !e.isDir && e.link == "" && namesSecret(p.real, d.env.Home, effect.Read):
		return "deletes credentials, which git is unlikely to have"
	case e.isDir && !fetched.Has(path.Base(p.real)):
		inner, _ := d.expand(p.real + "/*")
		if slices.ContainsFunc(append(inner, p.real), func(dir string) bool { return d.lookup(dir + "/.git").isDir }) {
			return "deletes a repository of its own, with any work that is only there"
		}
	}
	return d.unkeptLoss(d.keptAt(p.real), deleting)
}
