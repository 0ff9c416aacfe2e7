package program

import (
	"cmp"
	"path"
	"strings"

	"github.com/pier/pier/internal/gate/word"
)

// inertSettings are the keys of git's configuration that neither run anything nor lead anywhere.
const inertSettings word.Set = `user.* author.* committer.* color.* advice.* init.defaultbranch core.autocrlf core.eol core.filemode core.quotepath
	core.ignorecase core.whitespace core.abbrev core.longpaths core.sparsecheckout commit.gpgsign tag.gpgsign pull.* fetch.prune push.default
	push.autosetupremote rebase.* rerere.* merge.ff merge.conflictstyle diff.renames diff.algorithm diff.noprefix log.* status.* grep.* gc.auto
	safe.directory column.* protocol.version`

// gitSetting judges a key=value given to git with -c.
func (d *description) gitSetting(setting string) {
	key, value, _ := strings.Cut(setting, "=")
	switch key = strings.ToLower(key); {
	case inertSettings.Has(key):
	case word.Set(`core.pager pager.* core.editor sequence.editor`).Has(key):
		if value != "" {
			d.script(value)
		}
	default:
		d.unclear("sets " + word.Show(key) + ", which can change what git runs")
	}
}

func (d *description) gitConfig(a arguments) {
	args := a.texts()
	changes := a.has("--unset* --add --replace-all --rename-section --remove-section -e --edit") || a.open
	if word.Set(`set unset edit rename-section remove-section`).Has(first(args)) {
		args, changes = args[1:], true
	}
	switch {
	case !changes && (len(args) < 2 || a.has("--get* -l --list") || args[0] == "get"):
	case a.has("--global --system -f --file") || !inertSettings.Has(strings.ToLower(first(args))):
		d.risk(outcomes["configures"])
	default:
		d.work()
	}
}

// gitCheckout tells a change of branch from a checkout of files, which overwrites their changes.
func (d *description) gitCheckout(a arguments) {
	name := first(a.texts())
	exists, _ := d.Stat(d.path(name))
	isFile := exists && name != "" || word.IsGlob(name) || strings.HasPrefix(name, ":") || strings.HasSuffix(name, "/") ||
		sourceFiles.Has(path.Ext(name)) || word.Set(`*.lock *.yml *.yaml *.toml *.mod *.sum *.sh *.sql *.vue *file .* README LICENSE CHANGELOG`).Has(name)
	if isFile || len(a.operands) > 1 {
		d.risk(outcomes["discards"])
	}
}

func (d *description) gitClone(a arguments) {
	args := a.texts()
	if len(args) == 0 {
		return
	}
	if d.take(asMention, args[0]); strings.HasPrefix(args[0], "ext::") {
		d.unclear("runs a command to reach its remote")
	}
	target := strings.TrimSuffix(path.Base(args[0]), ".git")
	if len(args) > 1 {
		target = args[len(args)-1]
	} else if !word.Known(target) {
		target = word.Name
	}
	d.take(asWrite, target)
	d.Repository = d.path(target)
}

func (d *description) gitInit(a arguments) { d.Repository = d.path(cmp.Or(first(a.texts()), ".")) }

// gitShow counts the files whose content git shows, also as REVISION:PATH, as read.
func (d *description) gitShow(a arguments) {
	for _, o := range a.operands {
		if name := o.text[strings.IndexByte(o.text, ':')+1:]; !strings.HasPrefix(o.text, ":!") && !strings.HasPrefix(o.text, ":(") {
			d.take(asRead, name)
		}
	}
	if a.has("--name-only") {
		d.print(someFiles)
	}
}

const sourceFiles word.Set = `.c .cc .cpp .h .hpp .go .rs .py .rb .js .jsx .mjs .ts .tsx .java .kt .cs .swift .php .lua .hs .ml .ex .exs .zig .v
	.sv .s .asm .f90 .css .scss .html .md .rst .tex .txt .csv .json .xml .proto .svg .png .jpg .pdf .wasm .o .out`
