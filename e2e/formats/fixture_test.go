package formats

import (
	"archive/tar"
	"compress/gzip"
	"crypto/sha256"
	"database/sql"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib" // to restore and relocate from outside
	"github.com/tidwall/gjson"
	_ "modernc.org/sqlite" // likewise

	"github.com/pier/pier/internal/config/datadir"
	"github.com/pier/pier/internal/store/storetest"
	"github.com/pier/pier/internal/testkit/pitest"
)

// origin is the folder in which the fixtures were made.
const origin = "/tmp/pier-format-1"

// site is a world that holds a copy of a fixture.
type site struct {
	*pitest.World
	t    *testing.T
	root string
	// relocate turns a text of the fixture into the copy's.
	relocate func(string) string
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fixture(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", "1", name))
	check(t, err)
	return string(data)
}

// unpack copies an archive of the origin into a world.
func unpack(t *testing.T, w *pitest.World, archive string) *site {
	root := filepath.Dir(w.Home)
	// pi names a project's folder of sessions after the project's path.
	flatten := func(path string) string { return "-" + strings.ReplaceAll(path, "/", "-") + "-" }
	s := &site{w, t, root, strings.NewReplacer(origin+"/", root+"/", flatten(origin), flatten(root)).Replace}

	unzipped, err := gzip.NewReader(strings.NewReader(fixture(t, archive)))
	check(t, err)
	written := time.Now().Add(-time.Hour)
	for files := tar.NewReader(unzipped); ; {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return s
		}
		check(t, err)
		data, err := io.ReadAll(files)
		check(t, err)
		switch path := filepath.Join(root, s.relocate(header.Name)); {
		case header.Typeflag == tar.TypeDir:
			check(t, os.MkdirAll(path, 0o700))
		case header.Typeflag == tar.TypeSymlink:
			check(t, os.Symlink(header.Linkname, path))
		case filepath.Ext(path) == ".jsonl":
			check(t, os.WriteFile(path, []byte(s.relocate(string(data))), 0o600))
			// pi continues the file that was written last, and the archive has them oldest first.
			written = written.Add(time.Second)
			check(t, os.Chtimes(path, written, written))
		default:
			check(t, os.WriteFile(path, data, 0o600))
		}
	}
}

// onSQLite returns a copy of the data folder, and the URL of no other database.
func onSQLite(t *testing.T, w *pitest.World) (*site, string) {
	s := unpack(t, w, "sqlite.tar.gz")
	db, err := sql.Open("sqlite", datadir.Database(w.DataDir))
	check(t, err)
	s.relocateRecords(db)
	check(t, db.Close())
	return s, ""
}

// onPostgres returns a node that has the projects and none of pi's files, and the URL of the restored dump.
func onPostgres(t *testing.T, w *pitest.World) (*site, string) {
	s, url := unpack(t, w, "postgres.tar.gz"), storetest.PostgresURL(t)
	db, err := sql.Open("pgx", url)
	check(t, err)
	_, err = db.Exec(fixture(t, "postgres.sql") + "RESET search_path;")
	check(t, err)
	s.relocateRecords(db)
	s.relocateTranscripts(db)

	// The killed node's port may be anybody's by now.
	dead := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("%s went to a node whose term is over", r.URL)
	}))
	t.Cleanup(dead.Close)
	_, err = db.Exec(`UPDATE nodes SET url = $1, expires_at = LEAST(expires_at, now())`, dead.URL)
	check(t, errors.Join(err, db.Close()))
	return s, url
}

// rows returns what a query selects, as bytes.
func (s *site) rows(db *sql.DB, query string) (found [][2][]byte) {
	rows, err := db.Query(query)
	check(s.t, err)
	defer rows.Close()
	for rows.Next() {
		var row [2][]byte
		check(s.t, rows.Scan(&row[0], &row[1]))
		found = append(found, row)
	}
	check(s.t, rows.Err())
	return found
}

func (s *site) relocateRecords(db *sql.DB) {
	for _, row := range s.rows(db, `SELECT id, document FROM sessions`) {
		document := s.relocate(string(row[1]))
		folder := sha256.Sum256([]byte(gjson.Get(document, "cwd").Str))
		_, err := db.Exec(`UPDATE sessions SET document = $1, folder = $2 WHERE id = $3`, []byte(document), folder[:], string(row[0]))
		check(s.t, err)
	}
	for _, row := range s.rows(db, `SELECT trace_id, entry FROM trace`) {
		_, err := db.Exec(`UPDATE trace SET entry = $1 WHERE trace_id = $2`, []byte(s.relocate(string(row[1]))), string(row[0]))
		check(s.t, err)
	}
}

// relocateTranscripts keeps each file's pieces, which in the dump do not overlap, and moves their offsets.
func (s *site) relocateTranscripts(db *sql.DB) {
	pieces := s.rows(db, `SELECT file, data FROM transcripts ORDER BY file, stop`)
	_, err := db.Exec(`DELETE FROM transcripts`)
	check(s.t, err)
	sizes := map[string]int{}
	for _, piece := range pieces {
		file, data := string(piece[0]), s.relocate(string(piece[1]))
		_, err := db.Exec(`INSERT INTO transcripts (file, start, stop, data) VALUES ($1, $2, $3, $4)`, piece[0], sizes[file], sizes[file]+len(data), []byte(data))
		check(s.t, err)
		sizes[file] += len(data)
	}
}
