package api

import (
	"bytes"
	"encoding/json"
	"io"
	"net"
	"reflect"
	"sync"

	"github.com/danielgtaylor/huma/v2"

	"github.com/pier/pier/client"
)

// encoder writes replies as JSON. Encoding is most of the cost of a list, so it
// keeps the entries of the last one, and encodes only those that have changed.
type encoder struct {
	mu     sync.Mutex
	listed map[string]*entry // by session id
}

type entry struct {
	session client.Session
	json    []byte
}

func (e *encoder) marshal(w io.Writer, reply any) error {
	page, ok := reply.(client.SessionPage)
	if !ok {
		return huma.DefaultJSONFormat.Marshal(w, reply)
	}
	entries, err := e.entries(page.Sessions)
	if err != nil {
		return err
	}
	page.Sessions = []client.Session{}
	frame, _ := json.Marshal(page) // plain data
	inside := bytes.IndexByte(frame, '[') + 1
	_, err = (&net.Buffers{frame[:inside], bytes.Join(entries, []byte(",")), append(frame[inside:], '\n')}).WriteTo(w)
	return err
}

func (e *encoder) entries(sessions []client.Session) ([][]byte, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	entries, listed := make([][]byte, len(sessions)), make(map[string]*entry, len(sessions))
	for i := range sessions {
		session := &sessions[i]
		known := e.listed[session.SessionID]
		if known == nil || !reflect.DeepEqual(&known.session, session) {
			data, err := json.Marshal(session)
			if err != nil {
				return nil, err
			}
			known = &entry{*session, data}
		}
		entries[i], listed[session.SessionID] = known.json, known
	}
	e.listed = listed
	return entries, nil
}
