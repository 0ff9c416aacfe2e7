package cluster

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

// witness has the database itself record each lease that it grants, and each write
// to a queue from a process that does not hold the lease.
var witness = []string{
	`CREATE TABLE grants (session_id TEXT, url TEXT, at TIMESTAMPTZ)`,
	`CREATE TABLE intrusions (session_id TEXT)`,
	`CREATE FUNCTION note_grant() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
		INSERT INTO grants SELECT NEW.session_id, url, clock_timestamp() FROM nodes WHERE id = NEW.node_id;
		RETURN NULL; END $$`,
	`CREATE FUNCTION note_intrusion() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
		INSERT INTO intrusions SELECT NEW.session_id WHERE NOT EXISTS (SELECT FROM leases JOIN nodes ON id = node_id
			WHERE session_id = NEW.session_id AND process = current_setting('application_name'));
		RETURN NULL; END $$`,
	`CREATE TRIGGER witness AFTER INSERT OR UPDATE ON leases FOR EACH ROW EXECUTE FUNCTION note_grant()`,
	`CREATE TRIGGER witness AFTER UPDATE ON queues FOR EACH ROW EXECUTE FUNCTION note_intrusion()`,
}

// timeExtension heads each model request with the time at which pi was let make it.
// Its arrival says less: on a busy machine, a new pi's first request takes longer
// than a short lease.
const timeExtension = `export default (pi) => pi.on("context", ({ messages }) => ({
	messages: [{ role: "user", content: new Date().toISOString(), timestamp: 0 }, ...messages],
}));`

func (f *fleet) callWitness() {
	for _, n := range f.nodes {
		n.world.Extension(f.t, "time", timeExtension)
	}
	for _, sql := range witness {
		ask(f, pgx.RowToMap, sql)
	}
}

// act is a node's doing for a session at some time. The database and the nodes run
// on one machine here, and so on one clock.
type act struct {
	SessionID, URL string
	At             time.Time
}

// toolMark begins the name of the file that a row's tool call leaves in the home of
// the node that ran it. The session's id and a dot follow.
const toolMark = "ran."

// acts returns every model request and tool call of a node's pi.
func (n *node) acts() (acts []act) {
	for _, request := range n.world.Model.Requests() {
		texts := request.Texts("user")
		sessionID, _, _ := strings.Cut(texts[1], " ") // each row's text begins with it
		acts = append(acts, act{sessionID, n.url, must(time.Parse(time.RFC3339, texts[0]))})
	}
	for _, file := range must(filepath.Glob(filepath.Join(n.world.Home, toolMark+"*"))) {
		acts = append(acts, act{strings.Split(filepath.Base(file), ".")[1], n.url, must(os.Stat(file)).ModTime()})
	}
	return acts
}

// checkOwners fails the test for each write, model request or tool call of a node
// that was not the session's latest owner.
func (f *fleet) checkOwners() (acts, moves, usurped int) {
	grants := map[string][]act{}
	for _, grant := range ask(f, pgx.RowToStructByPos[act], `SELECT * FROM grants ORDER BY at`) {
		if earlier := grants[grant.SessionID]; len(earlier) > 0 && earlier[len(earlier)-1].URL != grant.URL {
			moves++
		}
		grants[grant.SessionID] = append(grants[grant.SessionID], grant)
	}
	for _, n := range f.nodes {
		for _, a := range n.acts() {
			acts++
			history := grants[a.SessionID]
			if next, _ := slices.BinarySearchFunc(history, a.At, func(g act, at time.Time) int { return g.At.Compare(at) }); next == 0 || history[next-1].URL != a.URL {
				usurped++
				f.t.Errorf("a pi acted for a session that its node did not own: %v; the leases were %v", a, history)
			}
		}
	}
	for _, sessionID := range ask(f, pgx.RowTo[string], `SELECT session_id FROM intrusions`) {
		usurped++
		f.t.Errorf("a node wrote to the queue of %s without its lease", sessionID)
	}
	return acts, moves, usurped
}
