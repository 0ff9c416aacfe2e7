package morning

import (
	"strings"
	"testing"

	"github.com/pier/pier/client"
)

func TestUndoTakesOutOneRowAndKeepsLaterWork(t *testing.T) {
	d := newDesk(t, repository)
	rows := d.work("!bash sed -i 1s/.*/one/ a.txt", "!bash sed -i 10s/.*/two/ a.txt; mkdir new; echo x > new/c.txt; git mv b.txt d.txt; git commit -qam two", "!bash sed -i 20s/.*/three/ a.txt")
	d.sh("sed -i 5s/.*/mine/ a.txt")
	const state = "grep '[a-z]' a.txt | xargs; ls | xargs"
	gits := d.sh("git log --all --format=%H; git stash list; git branch; git ls-files -s")

	undone, err := d.Undo(d.ctx, d.id, rows[1], client.Undo{})
	d.check(err)
	d.want(state, "one mine three\na.txt b.txt")
	d.want("git log --all --format=%H; git stash list; git branch; git ls-files -s", gits)
	if by := d.run(rows[1]).UndoneBy; by != undone.Run.RowID {
		t.Errorf("it is undone by %q", by)
	}
	d.work("next")
	if told := strings.Join(d.Request(t, "next").Texts("user"), "\n"); !strings.Contains(told, "The user has undone") {
		t.Errorf("the model got %s", told)
	}

	d.sh("git gc -q --prune=now")
	_, err = d.Undo(d.ctx, d.id, undone.Run.RowID, client.Undo{})
	d.check(err)
	d.want(state, "one mine two three\na.txt d.txt new")
}

func TestRewindReturnsFilesAndConversation(t *testing.T) {
	d := newDesk(t, "echo mine > notes")
	rows := d.work("!bash echo 1 > first", "!bash echo 2 > second", "/verify echo 3 > third")
	rewound, err := d.Rewind(d.ctx, d.id, rows[1])
	d.check(err)
	d.want("ls | xargs", "first notes")
	d.work("next")
	if told := d.Request(t, "next").Texts("user"); len(told) != 2 || strings.Join(rewound.Again, " ") != strings.Join(rows[1:], " ") {
		t.Errorf("the model got %q, and %q are offered", told, rewound.Again)
	}

	_, err = d.Undo(d.ctx, d.id, rewound.Run.RowID, client.Undo{})
	d.check(err)
	d.want("ls | xargs", "first notes second third")
	d.work("last")
	if told := d.Request(t, "last").Texts("user"); len(told) != 3 || !strings.Contains(told[1], "second") {
		t.Errorf("the model got %q", told)
	}
}
