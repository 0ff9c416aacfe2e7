package servertest

import "regexp"

var piStarted = regexp.MustCompile(`msg="pi started" pid=(\d+)`)

// Pis returns the id of every pi that the server has started, oldest first.
func (s *Server) Pis() (pids []string) {
	for _, match := range piStarted.FindAllStringSubmatch(s.Log(), -1) {
		pids = append(pids, match[1])
	}
	return pids
}
