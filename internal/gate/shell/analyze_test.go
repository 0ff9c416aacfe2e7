package shell_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/pier/pier/internal/gate/effect"
	"github.com/pier/pier/internal/gate/shell"
	"github.com/pier/pier/internal/gate/word"
)

func analyze(line string) []shell.Command {
	return shell.Analyze(line, shell.Start{
		Dir: "/app", Home: "/home/dev", Temp: "/tmp",
		Stat: func(name string) (bool, bool) { return name != "missing", name != "missing" },
	})
}

// These lines only set variables and print, so Bash itself can say what their words expand to.
func TestWordsExpandAsInBash(t *testing.T) {
	for _, line := range []string{
		`show a\ b 'c d' "e\"f\g" $'h\x69\'' "" x""y`,
		`show {a,b}{1..3} '{c,d}' \{e,f} {g}`,
		`x='a  b'; show $x "$x" p${x}q "p${x}"q`,
		`x=; show $x "$x" ${x:-d} ${x:+e} "${x:=f}" $x`,
		`x=a/b.tar.gz; show ${x#*/} ${x##*.} ${x%.*} ${x%%.*} ${x/a/z} ${x//a/z}`,
		`x=(a 'b c'); x+=(d); show "${x[@]}" ${x[1]} "${x[*]}" $x`,
		`set -- a 'b c' d; shift; show "$@" "$*" $1 "$3"`,
		`set --; show a "$@"`,
		`IFS=:; x=a:b; show $x`,
		`show ~ ~/a '~' a~ k=~/a`,
		`x=a; x+=b; (x=c); x=d true; show $x`,
		`x=a; f() { local x=b; y=$1; }; f c; show $x $y`,
		`x=a; x=b | true; x=c & show $x`,
		`show $(echo a b) "$(printf '%s-' c d)" $(echo -n e; echo f)`,
		"x=a; show \"$(cat <<EOF\n$x \\$x\nEOF\n)\" \"$(cat <<'EOF'\n$x\nEOF\n)\"",
		`read x <<< a; printf -v y %s b; eval 'z=$x$y'; show $z`,
		`for x in a b; do y=$x; done; show $y`,
	} {
		cmd := exec.Command("bash", "--norc", "-c", `show() { printf '[%s]' "$@"; }; `+line)
		cmd.Env = []string{"HOME=/home/dev", "PATH=/usr/bin:/bin"}
		want, err := cmd.Output()
		if err != nil {
			t.Fatalf("%s: %v", line, err)
		}
		var got string
		for _, c := range analyze(`show() { for w; do : "[$w]"; done; }; ` + line) {
			if field, ok := strings.CutPrefix(c.Text, ": "); ok {
				got += field
			}
		}
		if got != string(want) {
			t.Errorf("%s\n got %s\nwant %s", line, got, want)
		}
	}
}

func TestWritesAreFollowedAlongEveryPath(t *testing.T) {
	for line, want := range map[string]string{
		"cd a && cd ../b && touch x":                       "b/x",
		"cd missing && touch x":                            "missing/x",
		"cd missing; touch x":                              "missing/x x",
		"cd missing || exit; touch x":                      "missing/x",
		"(cd a); cd b | cat; touch x":                      "x",
		"pushd a; popd; cd b; cd -; touch x":               "x",
		"if test -f y; then d=a; else d=b; fi; touch $d/x": "a/x b/x",
		"for d in a b; do touch $d/x; done":                "a/x b/x",
		"while true; do touch x; cd ..; done":              "x …/x",
		"d=a; sh -c 'touch $d/x'":                          "…/x",
		"d=a sh -c 'touch $d/$1' sh x":                     "a/x",
		"echo a b | xargs -n1 touch":                       "a b",
	} {
		var written []string
		for _, c := range analyze(line) {
			for _, e := range c.Effects {
				if e.Kind == effect.Write {
					written = append(written, word.Show(e.Target))
				}
			}
		}
		if got := strings.Join(written, " "); got != want {
			t.Errorf("%s: writes %s, want %s", line, got, want)
		}
	}
}
