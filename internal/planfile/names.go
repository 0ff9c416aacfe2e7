package planfile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pier/pier/client"
	"github.com/pier/pier/queue"
)

var (
	namePattern = regexp.MustCompile(`^/([a-zA-Z](?:[\w:.-]{0,98}\w)?)(?:\s|$)`)
	// A file, or a folder at the root, may begin a sentence.
	pathPattern = regexp.MustCompile(`\.(?:\w{1,3}|json|html|yaml|toml|lock|java|conf|scss)$|^(?:api|app|bin|data|dev|etc|home|lib|mnt|opt|proc|root|src|srv|sys|tmp|usr|var)$`)
)

// otherNames are what other agents call pier's commands.
var otherNames = map[string]string{"clear": "new", "reset": "new", "wait": "sleep", "check": "verify"}

// PiName returns the name with which a row starts, if only pi can tell whether that is a command, a template or a skill.
func PiName(row client.PlanRow) (name string, ok bool) {
	match := namePattern.FindStringSubmatch(row.Text)
	if _, own := commandOf(row); own || match == nil || pathPattern.MatchString(match[1]) {
		return "", false
	}
	return strings.TrimPrefix(match[1], "pi:"), true
}

// NameError refuses a row that would reach the model as text, though it was meant as a command.
type NameError struct {
	Row           int
	Name, Nearest string
	// Untrusted says that pi has skipped the folder's own templates, skills and extensions.
	Untrusted bool
}

func (e *NameError) Error() string {
	text := fmt.Sprintf("row %d: there is no command, template or skill /%s", e.Row, e.Name)
	if e.Nearest != "" {
		text += fmt.Sprintf(" (did you mean /%s?)", e.Nearest)
	}
	if e.Untrusted {
		return text + ". pi skips this folder's own until it is trusted: run with --trust, or `pier set trust yes`"
	}
	return text + ". To send it as text, put another word first"
}

// CheckNames returns a *NameError for the first row that starts with a name which neither pier nor pi has.
// It calls ask once at most, and only if it must. What pi will have after a /reload cannot be known.
func CheckNames(rows []client.PlanRow, ask func() (offered []client.Command, untrusted bool, err error)) (err error) {
	var offered []client.Command
	var asked, untrusted, reloaded bool
	for i, row := range rows {
		c, own := commandOf(row)
		if own && c.Traits().Name == "" {
			return &NameError{Row: i + 1, Name: fmt.Sprintf("pier:%.40s", c.Name), Nearest: Nearest(c.Name, nil)}
		}
		reloaded = reloaded || c.Name == "reload"
		name, ok := PiName(row)
		if !ok || reloaded && Nearest(name, nil) == "" {
			continue
		}
		if !asked {
			if offered, untrusted, err = ask(); err != nil {
				return err
			}
			asked = true
		}
		if !slices.ContainsFunc(offered, func(c client.Command) bool { return c.Name == name && c.Source != "pier" }) {
			return &NameError{i + 1, name, Nearest(name, offered), untrusted}
		}
	}
	return nil
}

// Nearest returns the command, of pier's or those offered, that a name is a likely slip for, or "".
func Nearest(name string, offered []client.Command) (nearest string) {
	if name = strings.ToLower(name); otherNames[name] != "" || len(name) > 100 {
		return otherNames[name]
	}
	least := (len(name)+2)/3 + 1
	consider := func(other string) {
		if d := distance(name, strings.TrimPrefix(strings.ToLower(other), "skill:")); d < least {
			nearest, least = other, d
		}
	}
	for _, c := range queue.Commands() {
		consider(c.Name)
	}
	for _, c := range offered {
		consider(c.Name)
	}
	return nearest
}

// distance counts the letters to add, drop or replace.
func distance(a, b string) int {
	costs := make([]int, len(b)+1)
	for j := range costs {
		costs[j] = j
	}
	for i := range len(a) {
		diagonal := costs[0]
		costs[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, costs[j+1] = costs[j+1], min(diagonal, costs[j]+1, costs[j+1]+1)
		}
	}
	return costs[len(b)]
}
