package program

import (
	"path"
	"slices"
	"strings"

	"github.com/pier/pier/internal/gate/effect"
	"github.com/pier/pier/internal/gate/word"
)

// destination splits the operands of cp and its like. folder says that the sources go inside the target.
func (d *description) destination(a arguments) (sources []string, target string, folder bool) {
	sources = a.texts()
	if given := a.values("-t --target-directory"); len(given) > 0 {
		return sources, given[0], true
	}
	if len(sources) < 2 {
		return sources, ".", true
	}
	sources, target = sources[:len(sources)-1], sources[len(sources)-1]
	_, isDir := d.Stat(d.path(target))
	return sources, target, isDir || len(sources) > 1 || strings.HasSuffix(target, "/")
}

// arrive records that a source is put at or inside the target.
func (d *description) arrive(source, target string, folder bool) {
	if base := path.Base(source); folder && word.Wild(base) {
		target = word.Join(target, word.Name)
	} else if folder && base != ".." && base != "/" {
		target = word.Join(target, base)
	}
	d.copyOnto(source, target)
}

func (d *description) copyOnto(source, target string) {
	before := len(d.Effects)
	if d.touch(effect.Write, target); len(d.Effects) > before {
		d.Effects[before].From = d.path(source)
	}
}

// copy handles cp, mv, install, rsync and scp.
func (d *description) copy(a arguments) {
	sources, target, folder := d.destination(a)
	if (d.name == "rsync" || d.name == "scp") && slices.ContainsFunc(a.texts(), isRemotePath) {
		d.risk("copies files to or from another machine")
	}
	moves := d.name == "mv" || d.name == "git" || a.has("--remove-source-files")
	for _, source := range sources {
		if moves {
			d.take(asDelete, source)
		}
		d.take(asSearch, source)
		if d.name == "rsync" && strings.HasSuffix(source, "/") { // which stands for what the folder holds
			d.copyOnto(source, target)
		} else {
			d.arrive(source, target, folder)
		}
		if text, ok := d.Stored(d.path(source)); ok {
			d.Saved = text
		}
	}
	if a.has("--delete*") {
		d.take(asDelete, target)
	}
	if a.has("-s --symbolic-link -l --link") && d.name == "cp" {
		d.link(a)
	}
	d.checkMode(first(a.values("-m --mode")))
}

func isRemotePath(name string) bool {
	host, _, ok := strings.Cut(name, ":")
	return ok && !strings.Contains(host, "/") || word.StartsWild(name)
}

// link counts what a link leads to as read and written, since later commands of the line can do
// both through a link that is not on the disk yet.
func (d *description) link(a arguments) {
	sources, target, folder := d.destination(a)
	for _, source := range sources {
		d.arrive(source, target, folder)
		if from := target; a.has("-s --symbolic") && !a.has("-r --relative") {
			if !folder {
				from = path.Dir(target)
			}
			source = word.Join(from, source)
		}
		d.take(asRead, source)
		before := len(d.Effects)
		if d.take(asWrite, source); len(d.Effects) > before {
			d.Effects[before].Amends = true
		}
		if text, ok := d.Stored(d.path(source)); ok {
			d.Saved = text
		}
	}
}

// chmod handles programs that change who may use files: the new setting, then the files.
func (d *description) chmod(a arguments) {
	files := a.texts()
	d.Saved = ""
	if !a.has("--reference -x -w -r -rw -rwx -wx") && len(files) > 0 {
		if d.name == "chmod" {
			d.checkMode(files[0])
		} else if owner, _, _ := strings.Cut(files[0], ":"); owner == "root" || owner == "0" {
			d.risk(outcomes["elevates"])
		}
		if a.has("-R --recursive") && word.Set(`777 0777 000 a+rwx`).Has(files[0]) && slices.Contains(files[1:], ".") {
			d.risk(opensFolder)
		}
		files = files[1:]
	}
	for _, file := range files {
		if a.has("-R --recursive") {
			d.take(asRewrite, file)
		} else {
			d.take(asWrite, file)
		}
	}
}

func (d *description) checkMode(mode string) {
	if word.Set(`*+*s* *=*s* 2??? 4??? 6??? 04???`).Has(mode) {
		d.risk("lets a program run with its owner's rights")
	}
}

func (d *description) dd(a arguments) {
	for _, o := range a.operands {
		switch key, value, _ := strings.Cut(o.text, "="); {
		case key == "if":
			d.take(asRead, value)
		case key == "of", !word.Known(key):
			d.take(asWrite, strings.TrimPrefix(o.text, "of="))
		}
	}
	d.Saved = word.Derived(d.shown + d.Stdin)
}

func (d *description) mktemp(a arguments) {
	dir, template := d.Temp, first(a.texts())
	if given := first(a.values("-p --tmpdir")); given != "" {
		dir = given
	} else if template != "" && !a.has("-t --tmpdir") {
		dir = path.Dir(template)
	}
	name := word.Join(dir, word.Name)
	d.take(asWrite, name)
	d.print(name + "\n")
}

func (d *description) tar(a arguments) {
	// The first argument may be options without a dash, whose values follow in order.
	if keys := first(a.all); keys != "" && keys[0] != '-' && word.Known(keys) {
		s, _ := lookup("tar")
		var args []string
		rest := a.all[1:]
		for _, key := range keys {
			args = append(args, "-"+string(key))
			if r := s.options[args[len(args)-1]]; r != "" && r != asFlag && len(rest) > 0 {
				args, rest = append(args, rest[0]), rest[1:]
			}
		}
		d.follow(s, append(args, rest...))
		return
	}
	archive, dir := first(a.values("-f --file")), first(a.values("-C --directory"))
	if isRemotePath(archive) && word.Known(archive) {
		d.risk(outcomes["uploads"])
	}
	switch {
	case a.open || a.has("--checkpoint-action -F --info-script --new-volume-script"):
		d.unclear("may run commands from its options")
	case a.has("-x --extract --get") && a.has("-P --absolute-names"):
		d.take(asWrite, word.Unknown)
	case a.has("-x --extract --get") && !a.has("-O --to-stdout"):
		d.take(asWrite, word.Join(dir, word.Name))
	case a.has("-c --create -r --append -u --update -A --delete"):
		d.take(asWrite, archive)
		for _, o := range a.operands {
			if d.take(asSearch, word.Join(dir, o.text)); a.has("--remove-files") {
				d.take(asDelete, word.Join(dir, o.text))
			}
		}
		return
	}
	d.take(asRead, archive)
}
