package scripted

import (
	"encoding/json"
	"net/http"
	"strings"
)

// routeControl offers the Model's methods to tests that are not written in Go.
func (m *Model) routeControl(mux *http.ServeMux) {
	answer := func(w http.ResponseWriter, value any, err error) {
		if err != nil {
			http.Error(w, err.Error(), http.StatusRequestTimeout)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(value) // fails only if the caller has left
	}
	mux.HandleFunc("GET /control/requests", func(w http.ResponseWriter, _ *http.Request) {
		answer(w, append([]Request{}, m.Requests()...), nil)
	})
	mux.HandleFunc("/control/await", func(w http.ResponseWriter, r *http.Request) {
		text := r.FormValue("text")
		request, err := m.Await(r.Context(), func(q Request) bool { return strings.Contains(q.Prompt(), text) })
		answer(w, request, err)
	})
	mux.HandleFunc("/control/held/{key}", func(w http.ResponseWriter, r *http.Request) {
		answer(w, true, m.Held(r.Context(), r.PathValue("key")))
	})
	mux.HandleFunc("POST /control/release/{key}", func(w http.ResponseWriter, r *http.Request) {
		m.Release(r.PathValue("key"))
		answer(w, true, nil)
	})
}
