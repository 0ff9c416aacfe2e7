package acp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"
)

// maxMessage is the longest line that the SDK reads, its newline included.
const maxMessage = 10 << 20

// cancelRequest is a notification that the SDK serves by itself.
const cancelRequest = "$/cancel_request"

// intake stands between the editor and the SDK, which drops a malformed line in silence,
// hangs up on a long one, and serves requests in any order. It refuses such lines, and passes
// a message on only when the one before has had its effect: a prompt must not overtake a
// change of mode, nor a cancel its prompt.
type intake struct {
	accepted *io.PipeReader
	accept   *io.PipeWriter
	served   chan struct{}

	writing sync.Mutex
	out     io.Writer
}

func newIntake(out io.Writer) *intake {
	i := &intake{out: out, served: make(chan struct{})}
	i.accepted, i.accept = io.Pipe()
	return i
}

// Write sends one whole message to the editor.
func (i *intake) Write(message []byte) (int, error) {
	i.writing.Lock()
	defer i.writing.Unlock()
	return i.out.Write(message)
}

// next must be called once for each message that reaches the handler.
func (i *intake) next() { i.served <- struct{}{} }

// close ends the SDK's input.
func (i *intake) close() { _ = i.accept.Close() }

// run returns when the input ends.
func (i *intake) run(in io.Reader) {
	lines := bufio.NewReader(in)
	for {
		line, err := readLine(lines)
		if len(line) > 0 {
			i.take(line)
		}
		if err != nil {
			return
		}
	}
}

// readLine returns a line without the space around it. Of one that is too long it keeps about maxMessage bytes.
func readLine(lines *bufio.Reader) (line []byte, err error) {
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var piece []byte
		if piece, err = lines.ReadSlice('\n'); len(line) < maxMessage {
			line = append(line, piece...)
		}
	}
	if len(line) >= maxMessage {
		return line, err
	}
	return bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))), err
}

func (i *intake) take(line []byte) {
	m, refusal := examine(line)
	if refusal != nil {
		reply, _ := json.Marshal(map[string]any{"jsonrpc": "2.0", "id": requestID(line), "error": refusal}) // plain data
		_, _ = i.Write(append(reply, '\n'))                                                                 // fails only if the editor has left
		return
	}
	handled := m.Method != "" && (m.ID != nil || m.Method == sdk.AgentMethodSessionCancel)
	if m.ID == nil && !handled && m.Method != cancelRequest { // no reply is allowed, and a request without an id must not act
		return
	}
	if _, err := i.accept.Write(append(line, '\n')); err == nil && handled {
		<-i.served
	}
}

// envelope is a message as the SDK decodes it.
type envelope struct {
	JSONRPC string
	ID      *json.RawMessage
	Method  string
	Error   *sdk.RequestError
}

// examine decodes a line, or says why the SDK must not get it.
func examine(line []byte) (m envelope, refusal *sdk.RequestError) {
	if len(line) >= maxMessage {
		return m, sdk.NewRequestError(codeInvalidRequest, fmt.Sprintf("a message may have at most %d MiB", maxMessage>>20), nil)
	}
	err := json.Unmarshal(line, &m)
	if _, broken := errors.AsType[*json.SyntaxError](err); broken {
		return m, sdk.NewRequestError(codeParse, "a line must hold one JSON value: "+err.Error(), nil)
	}
	if err != nil || m.JSONRPC != "2.0" || m.ID == nil && m.Method == "" && m.Error == nil || m.ID != nil && !isID(gjson.ParseBytes(*m.ID)) {
		return m, sdk.NewRequestError(codeInvalidRequest, "a line must hold one JSON-RPC 2.0 request, notification or response", nil)
	}
	return m, nil
}

func isID(id gjson.Result) bool {
	return (id.Type == gjson.String || id.Type == gjson.Number) && json.Valid([]byte(id.Raw))
}

// requestID returns the id of a refused request, or null. The id of a response is one of pier's, and would mislead.
func requestID(line []byte) json.RawMessage {
	if id := gjson.GetBytes(line, "id"); isID(id) && gjson.GetBytes(line, "method").Exists() {
		return json.RawMessage(id.Raw)
	}
	return nil
}
