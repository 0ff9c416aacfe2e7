package gate

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/pier/pier/internal/gate/effect"
	"github.com/pier/pier/internal/gate/word"
)

// Most of what git ignores can be made again, under names without end. So the files that cannot are known by their kind.
const (
	// keptFiles are databases, keys, settings and documents. secretFiles count too.
	keptFiles word.Set = `*.db *.db3 *.sqlite *.sqlite3 *.duckdb *.rdb *.mdb *.sql *.sql.gz *.dump pg_version ibdata1 wiredtiger *.pem *.p8 *.gpg *.age
		*.yml *.yaml *.toml *.ini *.conf *.cfg *.properties *.tfvars *.local *.local.* local.* local_settings.py wp-config.php .npmrc .dev.vars
		*.md *.ipynb *.docx *.xlsx`
	// remadeFolders hold what a tool fetches or builds.
	remadeFolders word.Set = `node_modules bower_components vendor deps _deps pods .venv* venv* site-packages .tox .nox .pixi .bundle .yarn .pnpm-store
		build build-* .build _build cmake-build-* bazel-* target dist dist-* out obj bin site _site public *.egg-info deriveddata htmlcov *-report
		.next .nuxt .output .svelte-kit .angular .turbo .nx .docusaurus .gradle .dart_tool .stack-work .terraform .ipynb_checkpoints .git`
	// scratchWords mark a file or a folder as made in passing.
	scratchWords word.Set = `tmp temp scratch test tests e2e debug log logs cache pycache coverage generated gen lock`
)

// The reasons for which a file's loss asks.
const (
	deleting    = "deletes %s, which no checkpoint can bring back"
	overwriting = "overwrites %s, which no checkpoint can bring back"
)

// overwritten lists the files of a kept kind whose content an effect may destroy.
func (d *disk) overwritten(c *part, e effect.Effect, p place) []string {
	const sparing word.Set = `touch?* mkdir?* chmod?* chown?* chgrp?* flock?* tee?-a?* tee?--append?* cp?-n?* mv?-n?* cp?--no-clobber?*`
	isDir := d.lookup(p.real).isDir
	if e.Kind != effect.Write || e.Amends || sparing.Has(c.text) || isDir && e.From == "" {
		return nil
	}
	kept := d.keptAt(p.real)
	dir, name := path.Split(e.From)
	if word.IsGlob(name) && word.IsGlob(e.Target) { // each match goes into a folder under its own name
		name = path.Base(p.written)
	} else if !isDir {
		return kept
	}
	// A copy replaces only the files that its source has too.
	return slices.DeleteFunc(kept, func(file string) bool {
		source := effect.Effect{Kind: effect.Read, Target: dir + name + strings.TrimPrefix(file, p.real)}
		return !slices.ContainsFunc(d.places(source), func(p place) bool { return d.lookup(p.real).exists })
	})
}

// keptAt lists the files of a kept kind at or below a path in the folder.
func (d *disk) keptAt(name string) []string {
	rest, inside := below(d.root(d.env.Cwd), name)
	e := d.lookup(name)
	if d.env.Unkept == nil || !inside || !e.exists || e.link != "" || slices.ContainsFunc(strings.Split(path.Dir(rest), "/"), isRemade) {
		return nil
	}
	budget := maxGlobEntries
	return d.keptBelow(name, e.isDir, &budget)
}

// unkeptLoss puts into a reason one of those files that neither git nor a checkpoint could bring back, or returns "".
func (d *disk) unkeptLoss(kept []string, reason string) string {
	folder := d.root(d.env.Cwd)
	if d.env.Made != nil {
		kept = slices.DeleteFunc(kept, d.env.Made)
	}
	if len(kept) == 0 {
		return ""
	}
	unkept, err := d.env.Unkept(folder, kept)
	switch {
	case err != nil:
		return "destroys files that git may not have: " + err.Error()
	case len(unkept) > 0:
		name, _ := below(folder, unkept[0])
		return fmt.Sprintf(reason, preview(name))
	}
	return ""
}

// keptBelow lists the files of a kept kind, among as many entries as the budget allows.
func (d *disk) keptBelow(name string, isDir bool, budget *int) (kept []string) {
	base := strings.ToLower(path.Base(name))
	if !isDir {
		if (keptFiles.Has(base) || secretFiles.Has(base)) && !isScratch(base) {
			return []string{name}
		}
		return nil
	}
	if *budget < 0 || isRemade(base) {
		return nil
	}
	entries, _ := d.env.FS.ReadDir(name) // what cannot be listed cannot be deleted
	*budget -= len(entries)
	for _, e := range entries {
		if e.Type()&fs.ModeSymlink == 0 {
			kept = append(kept, d.keptBelow(name+"/"+e.Name(), e.IsDir(), budget)...)
		}
	}
	return kept
}

func isRemade(folder string) bool {
	return remadeFolders.Has(strings.ToLower(folder)) || isScratch(folder)
}

func isScratch(name string) bool {
	isBreak := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return slices.ContainsFunc(strings.FieldsFunc(strings.ToLower(name), isBreak), scratchWords.Has)
}
