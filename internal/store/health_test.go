package store_test

import (
	"database/sql"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/config/datadir"
	"github.com/pier/pier/internal/store"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/servertest"
	"github.com/pier/pier/queue"
)

func TestALostFileTakesNoWrite(t *testing.T) {
	t.Parallel()
	for name, lose := range map[string]func(path string) error{
		"deleted":        os.Remove,
		"log deleted":    func(path string) error { return os.Remove(path + "-wal") },
		"folder deleted": func(path string) error { return os.RemoveAll(filepath.Dir(path)) },
		"replaced":       func(path string) error { return errors.Join(os.Remove(path), os.WriteFile(path, nil, 0o600)) },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, emptySQLite(t))
			f.own("a")
			check(t, errors.Join(f.Fault(), lose(f.options.Path)))
			refused(t, f.try("a", enqueue(1, "lost")), store.ErrMoved)
			refused(t, f.Fault(), store.ErrMoved)
		})
	}
}

func TestAReaderMakesNoFileInPlaceOfALostOne(t *testing.T) {
	t.Parallel()
	f := newFixture(t, emptySQLite(t))
	check(t, f.WhileReading(t.Context(), func() { // so the next read needs a new connection
		check(t, os.Remove(f.options.Path))
		refused(t, failure(f.Session(t.Context(), "a")), store.ErrMoved)
	}))
	refused(t, failure(os.Stat(f.options.Path)), os.ErrNotExist)
}

func TestALinkedFileIsInPlace(t *testing.T) {
	t.Parallel()
	target, link := emptySQLite(t), emptySQLite(t)
	check(t, errors.Join(newFixture(t, target).Close(), os.Symlink(target.Path, link.Path)))
	newFixture(t, link).own("a")
}

func expectUnavailable(t *testing.T, reply servertest.Reply, why error) {
	t.Helper()
	if reply.Status != http.StatusServiceUnavailable || !strings.Contains(reply.Body, why.Error()) {
		t.Errorf("got %s, want 503 and %q", reply, why)
	}
}

func post(t *testing.T, s *servertest.Server, path, body string) servertest.Reply {
	return s.Raw(t, "POST /api/sessions"+path, body, "Content-Type", "application/json")
}

func TestAServerParksWhileItsFileIsAway(t *testing.T) {
	t.Parallel()
	s, ctx := servertest.New(t), pitest.Context(t)
	id, file := s.NewSession(t), datadir.Database(s.DataDir)
	must(s.Stage(ctx, id, client.Plan{Rows: []client.PlanRow{{Text: "!hold run"}, {Text: "second"}}}))
	check(t, errors.Join(s.Model.Held(ctx, "run"), os.Rename(file, file+".away")))

	expectUnavailable(t, post(t, s, "/"+id+"/follow_up", `{"message": "third"}`), store.ErrMoved)
	expectUnavailable(t, post(t, s, "", `{"cwd": "`+s.Cwd+`"}`), store.ErrMoved)
	expectUnavailable(t, s.Raw(t, "GET /healthz", "", "Authorization", ""), store.ErrMoved)
	s.Model.Release("run")
	s.AwaitStatus(t, id, client.StatusParked)
	equal(t, must(s.Queue(ctx, id)).PauseCause, queue.CauseStorage)
	equal(t, len(s.Model.Requests()), 1)

	check(t, os.Rename(file+".away", file))
	must(s.Operate(ctx, id, queue.Operation{Type: queue.OpResume}))
	s.AwaitStatus(t, id, client.StatusDone)
	s.Stop(t)
	equal(t, len(must(servertest.Start(t, s.World).History(ctx, id, client.Page{})).Rows), 3)
}

// damage overwrites the first page of a table and of each of its indexes.
func damage(t *testing.T, file, table string) {
	db := must(sql.Open("sqlite", file))
	var size int64
	check(t, db.QueryRow(`PRAGMA page_size`).Scan(&size))
	pages := must(db.Query(`SELECT rootpage FROM sqlite_schema WHERE tbl_name = $1`, table))
	defer pages.Close()
	data := must(os.ReadFile(file))
	for pages.Next() {
		var page int64
		check(t, pages.Scan(&page))
		clear(data[(page-1)*size : page*size])
	}
	check(t, errors.Join(pages.Err(), db.Close(), os.WriteFile(file, data, 0o600)))
}

func TestAServerAnswers503ToDamage(t *testing.T) {
	t.Parallel()
	for table, request := range map[string]string{
		"queue_rows": "GET /queue", "queues": "GET /queue", "history": "GET /history", "runs": "GET /runs", "trace": "GET /trace",
		"receipts": "POST /follow_up", "images": "POST /follow_up",
	} {
		t.Run(table, func(t *testing.T) {
			s := servertest.New(t)
			id, file := s.NewSession(t), datadir.Database(s.DataDir)
			must(s.Stage(t.Context(), id, client.Plan{Rows: []client.PlanRow{{Text: "/pier:sleep 1h"}}, Paused: true}))
			s.Stop(t)
			check(t, store.CheckFile(t.Context(), file))
			damage(t, file, table)
			refused(t, store.CheckFile(t.Context(), file), store.ErrDamaged)

			s = servertest.Spawn(t, s.World, "serve")
			defer s.Kill(t) // a stop in order would fail on the change that it cannot save
			method, route, _ := strings.Cut(request, " ")
			expectUnavailable(t, s.Raw(t, method+" /api/sessions/"+id+route, withImage, "Content-Type", "application/json"), store.ErrDamaged)
			// A write that would touch only sound pages is refused too.
			expectUnavailable(t, post(t, s, "", `{"cwd": "`+s.Cwd+`"}`), store.ErrDamaged)
			expectUnavailable(t, s.Raw(t, "GET /healthz", ""), store.ErrDamaged)
		})
	}
}

const withImage = `{"message": "row", "images": [{"type": "image", "mimeType": "image/png",
	"data": "iVBORw0KGgoAAAANSUhEUgAAAAQAAAADCAAAAACRn/EaAAAAE0lEQVR4nGJiYGBgQBCAAAAA//8ASwAHCkrrJQAAAABJRU5ErkJggg=="}]}`
