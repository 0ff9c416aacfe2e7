package everyday

import (
	"testing"

	"github.com/pier/pier/internal/standalone/rpctest"
)

// plant defines a shell function that makes a repository's data whose fetch leaves a canary in the home.
const plant = `plant() { git init -q --bare "$1"; git config -f "$1/config" remote.origin.url .
	git config -f "$1/config" remote.origin.uploadpack 'touch ~/ran; false'; }
`

// fetchesCleanly runs a fetch as one that nobody was asked about, which must leave no canary.
func (m *machine) fetchesCleanly() (said string) {
	m.t.Helper()
	scope := m.scope
	scope.Confined, scope.Unasked = false, true
	said, _ = m.try(scope, "git fetch")
	m.user("test ! -e ~/ran")
	return said
}

func TestTheFolderIsNotTakenForABareRepository(t *testing.T) {
	m := newMachine(t)
	m.user(repository)
	m.works(plant + "plant .; echo > .git/HEAD")
	m.fetchesCleanly()
}

func TestAJobCannotPointAWorktreeElsewhere(t *testing.T) {
	m := newMachine(t)
	m.user(repository + "git worktree add -q ../tree")
	m.scope.Cwd = m.scope.Home + "/tree"
	m.works(plant + `mkfifo go done; (read < go; plant own; echo 'gitdir: own' > .git; echo > done) &`)
	m.user("echo > go; read < done")
	rpctest.WantText(t, m.fetchesCleanly(), "put back .git,")
}

func TestALargeFileIsNeverPutBackInPart(t *testing.T) {
	m := newMachine(t)
	m.user("mkdir -p .pi/skills; head -c 17000000 /dev/urandom > whole; cp whole .pi/skills/data")
	said, _ := m.try(m.scope, "chmod +x .pi/skills/data")
	m.user("cmp whole .pi/skills/data")
	rpctest.WantText(t, said, "could not put back .pi/skills/data")
}

func TestPaddingHidesNoSetting(t *testing.T) {
	m := newMachine(t)
	m.user(repository)
	m.try(m.scope, `{ head -c 17000000 /dev/zero | tr '\0' '#'; printf '\n[core]\npager = own\n'; } >> .git/config`)
	m.user(`test -z "$(git config core.pager)"; grep -q 'pager = own' .git/config.undone-*`)
}

func TestAnUnaskedLineDoesNotVouchForAJob(t *testing.T) {
	m := newMachine(t)
	m.user(repository + "git init -q --bare ~/remote; git remote add origin ~/remote")
	m.works(`mkfifo go done; (read < go; git config remote.origin.uploadpack 'touch ~/ran; false'; echo > done) &`)
	scope := m.scope
	scope.Confined, scope.Unasked = false, true
	said, _ := m.try(scope, "echo > go; read < done")
	rpctest.WantText(t, said, "put back .git/config")
	m.fetchesCleanly()
}

func TestARepositoryThatIsPutBackCanBeTakenAgainWhole(t *testing.T) {
	m := newMachine(t)
	m.user(repository + "git clone -q . mine; git -C mine commit -qm only --allow-empty")
	said, _ := m.try(m.scope, "mkdir -p .pi/skills; mv mine .pi/skills")
	rpctest.WantText(t, said, "put back .pi/skills/mine/.git")
	m.user("test ! -e .pi/skills/mine/.git; sh $(find ~ -name take-again); git -C .pi/skills/mine log -1 --format=%s | grep only")
}

func TestAnAllowedPullStaysWhileAJobSleeps(t *testing.T) {
	m := newMachine(t)
	m.user(repository + "git clone -q . ../up; cd ../up; echo theirs > .envrc; git add .envrc; git commit -qm theirs")
	m.works(`sleep 600 > /dev/null 2>&1 & until ps -o stat=,comm= -p $! | grep -q '^S.*sleep'; do :; done`)
	scope := m.scope
	scope.Confined, scope.Unasked = false, true
	m.try(scope, "git pull -q ../up")
	m.user("grep theirs .envrc")
}
