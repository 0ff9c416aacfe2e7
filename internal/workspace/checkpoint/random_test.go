package checkpoint

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pier/pier/internal/workspace/git"
)

var oddNames = []string{"a", "b", "with space", "new\nline", `quo"te'`, "latin\xe9", "-dash", ":colon", "*", "[a]?", `back\slash`, "é", "x.crlf", "x.bin", "x.nodiff", "x.log"}

// editor makes random changes to a folder.
type editor struct {
	*rand.Rand
	dir string
}

func (e editor) name() string { return oddNames[e.IntN(len(oddNames))] }

// place returns a path whose folders exist, in the place of whatever was there.
func (e editor) place() string {
	path := e.dir
	for range e.IntN(3) {
		path = filepath.Join(path, oddNames[e.IntN(6)])
		if info, err := os.Lstat(path); err != nil || !info.IsDir() {
			check(cmp.Or(os.RemoveAll(path), os.Mkdir(path, 0o700)))
		}
	}
	path = filepath.Join(path, e.name())
	check(os.RemoveAll(path))
	return path
}

func (e editor) lines(path string, n int) (text []byte) {
	for range n {
		text = fmt.Appendf(text, "%s %d%s", []string{"line", "diff --git a/a b/a", "index", "\xff"}[e.IntN(4)], e.IntN(1e6), map[bool]string{true: "\r\n", false: "\n"}[strings.HasSuffix(path, ".crlf")])
	}
	return text
}

func (e editor) edit(times int) {
	for range times {
		var files []string
		check(filepath.WalkDir(e.dir, func(path string, d os.DirEntry, err error) error {
			if strings.HasPrefix(d.Name(), ".git") && d.IsDir() {
				return filepath.SkipDir
			} else if d.Type().IsRegular() && !strings.HasPrefix(d.Name(), ".git") && d.Name() != "kept.log" {
				files = append(files, path)
			}
			return err
		}))
		kind, file := 0, ""
		if len(files) > 0 {
			kind, file = e.IntN(10), files[e.IntN(len(files))]
		}
		switch kind {
		default:
			path := e.place()
			check(os.WriteFile(path, e.lines(path, e.IntN(12)), 0o600))
		case 1, 2:
			check(os.WriteFile(file, append(must(os.ReadFile(file)), e.lines(file, 2)...), 0o600))
		case 3:
			check(os.Chmod(file, must(os.Stat(file)).Mode()^0o100))
		case 4:
			check(os.Remove(file))
		case 5:
			check(os.Symlink(e.name(), e.place()))
		case 6:
			if text := must(os.ReadFile(file)); !strings.HasSuffix(file, ".crlf") {
				check(os.Remove(file))
				check(os.WriteFile(e.place()+"2", append(text, "no newline"...), 0o600))
			}
		}
	}
}

var indexLines = regexp.MustCompile(`(?m)^(diff --git .*|index [0-9a-f]+\.\..*)\n`)

// TestRandomWork compares with git's own staging and diff. PIER_SOAK_SEEDS runs more seeds.
func TestRandomWork(t *testing.T) {
	seeds, _ := strconv.Atoi(os.Getenv("PIER_SOAK_SEEDS"))
	for seed := range cmp.Or(seeds, 8) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			p := newProject(t, `git init -q; printf '*.crlf eol=crlf\n*.bin binary\n*.nodiff -diff\n' > .gitattributes; printf 'kept.log\n' > .gitignore; echo 1 > kept.log`)
			ctx, e := t.Context(), editor{rand.New(rand.NewPCG(uint64(seed), 0)), p.Cwd}
			e.edit(25)
			p.sh(commitAll + "echo 1 >> .gitignore; git stash -q")
			const stage = "export GIT_INDEX_FILE=../index; rm -f ../index; git add -A; git write-tree"
			gits := p.gits()
			for range 2 { // the second finds a warm index
				e.edit(4)
				before, from := p.files(), p.sh(stage)
				f, c := p.row(func() { e.edit(15) })
				after, to := p.files(), p.sh(stage)

				var counts, names, patch string
				for _, file := range p.review(f, c) {
					paths := git.Joined(git.Records(file.From + "\x00" + file.Path))
					counts += fmt.Sprintf("%d\t%d\t%s%s", file.Added, file.Removed, map[bool]string{true: "\x00"}[file.From != ""], paths)
					names, patch = names+strings.ToUpper(file.Status[:1])+"\x00"+paths, patch+file.Diff
				}
				diff := "git -c core.quotePath=false diff " + from + " " + to
				p.want("counts", counts, strings.ReplaceAll(p.sh(diff+" -z --numstat"), "-\t-\t", "0\t0\t"))
				p.want("statuses", names, strings.ReplaceAll("\x00"+regexp.MustCompile("R[0-9]{3}").ReplaceAllString(p.sh(diff+" -z --name-status"), "R"), "\x00T\x00", "\x00M\x00")[1:])
				p.want("patch", patch, strings.ToValidUTF8(indexLines.ReplaceAllString(p.sh(diff+"; echo"), ""), "\uFFFD"))

				cutShort := func() {
					all := must(f.files(ctx, c.After, c.Before))
					slices.SortStableFunc(all, func(a, b Difference) int { return a.step() - b.step() })
					check(f.write(ctx, c.Before, all, func() ([]Difference, error) { return all[:e.IntN(len(all)+1)], nil }))
				}
				cutShort()
				check(f.Finish(ctx, c.Before, c.After))
				p.want("turned back", p.files(), after)
				cutShort()
				check(f.Finish(ctx, c.After, c.Before))
				p.want("finished", p.files(), before)
				check(f.Apply(ctx, c.Before, c.After))
				p.want("applied", p.files(), after)

				p.sh("echo later > later")
				p.want("conflicts", p.undo(c), "")
				p.want("the later file", p.sh("cat later; rm later"), "later")
				p.want("undone", p.files(), before)
			}
			p.want("git's data", p.gits(), gits)
		})
	}
}
