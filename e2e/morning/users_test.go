package morning

import (
	"testing"
)

func TestTheUsersWorkStaysTheirs(t *testing.T) {
	d := newDesk(t, repository)
	d.afresh("after a rewind that was taken back", func(d *desk) {
		row := d.work("!bash echo row >> b.txt")[0]
		d.sh("echo mine >> a.txt; echo mine > notes")
		d.undoRow(d.rewindTo(row).Run.RowID)
		d.work("/commit")
		d.want("git status --short | xargs", "M a.txt ?? notes")
	})
	d.afresh("when a row edits a file and stops ignoring it", func(d *desk) {
		d.sh("echo .env > .gitignore; git add .; git commit -qm ignore; echo A=1 > .env")
		row := d.work("!bash echo B=2 >> .env; echo dist > .gitignore; echo new > new", "/commit")[0]
		d.wantRemarks(d.run(row), "No longer ignored")
		d.undoRow(row)
		d.want("git ls-files | xargs; cat .env | xargs; ls | xargs", ".gitignore a.txt b.txt new\nA=1 B=2\na.txt b.txt")
	})
	d.afresh("when they have committed it before a rewind", func(d *desk) {
		row := d.work("!bash echo row >> b.txt; git add b.txt")[0]
		d.sh("echo mine > notes; git add notes; git commit -qm mine notes")
		d.wantRemarks(*d.rewindTo(row).Run, "What others have committed", "git's index stays")
		d.want("git diff HEAD --name-only; cat notes", "mine")
	})
	d.afresh("when a row has merged it", func(d *desk) {
		d.sh("git checkout -qb theirs; echo theirs > notes; git add .; git commit -qm theirs; git checkout -q -")
		_, err := d.Rewind(d.ctx, d.id, d.work("!bash git merge -q --no-ff --no-edit theirs")[0])
		d.wantConflict(err, "has merged another branch")
	})
}
