package gate

// OutsideMark, as the first line of a shell call, asks that it run outside the sandbox.
const OutsideMark = "# outside the sandbox"

// Grants are what the user's allow rules open to a confined command.
type Grants struct {
	// Read and Write are absolute paths, with all below them.
	Read, Write []string
	// Variables are globs over the names of credentials that are passed on.
	Variables []string
}

// Grants returns them for a place.
func (p *Policy) Grants(env Env) (g Grants) {
	d := newDisk(env)
	for _, r := range p.allow {
		switch base, _ := r.anchor(d, false); r.subject {
		case reads:
			g.Read = append(g.Read, base)
		case writes:
			g.Write = append(g.Write, base)
		}
	}
	return g
}
