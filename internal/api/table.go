package api

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/api/problem"
	"github.com/pier/pier/queue"
)

const (
	root     = "/api"
	jsonType = "application/json"
)

// huma takes these settings only as globals.
func init() {
	huma.DefaultArrayNullable = false
	huma.NewError = schemaProblem
}

// route is what is known of a route apart from its types.
type route struct {
	pattern string // "METHOD /path", below root
	id      string
	summary string
	traits  trait
}

type trait int

const (
	// atOwner routes are served by the node that owns the session or has its folder.
	atOwner trait = 1 << iota
	// selfKeyed routes make a repeat harmless themselves, and bypass the ledger.
	selfKeyed
	// creates routes answer 201.
	creates
	// anonymous routes need no credentials.
	anonymous
	// upload routes take a file rather than JSON.
	upload
	// atNode routes concern one node's own files, and are served by the node that the query names.
	atNode
	// personal routes must know the device that asks, on whichever node serves them.
	personal
)

func (r route) is(t trait) bool { return r.traits&t != 0 }

func (r route) split() (method, path string) {
	method, path, _ = strings.Cut(r.pattern, " ")
	return method, path
}

// table collects routes into a mux and an OpenAPI description.
type table struct {
	api     *API
	huma    huma.API
	mux     *http.ServeMux
	adding  route               // the one that huma is registering
	methods map[string][]string // by path
}

func newTable(a *API) *table {
	t := &table{api: a, mux: http.NewServeMux(), methods: map[string][]string{}}
	config := huma.DefaultConfig("pier", client.ProtocolVersion)
	config.OpenAPIPath, config.DocsPath, config.SchemasPath, config.CreateHooks = "", "", "", nil
	config.Formats = map[string]huma.Format{jsonType: huma.DefaultJSONFormat}
	config.Servers = []*huma.Server{{URL: root}}
	config.Security = []map[string][]string{{"token": {}}}
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	// Package queue knows nothing of huma, so its enumerations are given here.
	config.Components.Schemas.RegisterTypeAlias(reflect.TypeFor[queue.Lane](), reflect.TypeFor[lane]())
	config.Components.Schemas.RegisterTypeAlias(reflect.TypeFor[queue.Mode](), reflect.TypeFor[deliveryMode]())
	t.huma = humago.New(t, config)
	return t
}

type (
	lane         string
	deliveryMode string
)

func (lane) Schema(huma.Registry) *huma.Schema { return enum(queue.Steer, queue.FollowUp) }

func (deliveryMode) Schema(huma.Registry) *huma.Schema { return enum(queue.OneAtATime, queue.All) }

func enum[T ~string](values ...T) *huma.Schema {
	schema := &huma.Schema{Type: huma.TypeString}
	for _, value := range values {
		schema.Enum = append(schema.Enum, string(value))
	}
	return schema
}

// HandleFunc mounts the route that is being added. With ServeHTTP, it makes the table huma's mux.
func (t *table) HandleFunc(_ string, handler func(http.ResponseWriter, *http.Request)) {
	method, path := t.adding.split()
	t.mux.Handle(method+" "+root+path, t.api.pipeline(t.adding, handler))
	t.methods[path] = append(t.methods[path], method)
}

func (t *table) ServeHTTP(w http.ResponseWriter, r *http.Request) { t.mux.ServeHTTP(w, r) }

// seal gives what matches no route a refusal in the usual shape.
func (t *table) seal() {
	for path, methods := range t.methods {
		allow := strings.Join(methods, ", ")
		t.mux.HandleFunc(root+path, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Allow", allow)
			problem.New(http.StatusMethodNotAllowed, client.CodeMethodNotAllowed, "this route takes %s, not %s", allow, r.Method).Write(w)
		})
	}
	t.mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		problem.NotFound("there is no such route: %s/openapi.json lists them", root).Write(w)
	})
}

var pathParameter = regexp.MustCompile(`{(\w+)}`)

func (r route) operation() huma.Operation {
	method, path := r.split()
	// The pipeline has read the body by the time that huma sees it.
	op := huma.Operation{OperationID: r.id, Method: method, Path: path, Summary: r.summary, MaxBodyBytes: -1, BodyReadTimeout: -1}
	for _, match := range pathParameter.FindAllStringSubmatch(path, -1) {
		op.Parameters = append(op.Parameters, &huma.Param{Name: match[1], In: "path", Required: true, Schema: &huma.Schema{Type: huma.TypeString}})
	}
	if method == http.MethodPost {
		op.Parameters = append(op.Parameters, &huma.Param{Name: client.KeyHeader, In: "header", Schema: &huma.Schema{Type: huma.TypeString}})
	}
	if r.is(atNode) {
		op.Parameters = append(op.Parameters, &huma.Param{
			Name: "node", In: "query", Description: "In a cluster, the node that is meant, if not the one that answers.", Schema: &huma.Schema{Type: huma.TypeString},
		})
	}
	op.DefaultStatus = http.StatusOK
	if r.is(creates) {
		op.DefaultStatus = http.StatusCreated
	}
	if r.is(anonymous) {
		op.Security = []map[string][]string{{}}
	}
	return op
}

// The inputs that many routes share.
type (
	nothing         = struct{}
	body[T any]     struct{ Body T }
	optional[T any] struct{ Body *T }
	empty           struct{}
)

func (o optional[T]) value() (value T) {
	if o.Body != nil {
		return *o.Body
	}
	return value
}

// exchange is a request, and the headers of its reply.
type exchange struct {
	*http.Request
	reply http.Header
}

type exchangeKey struct{}

// typed adds a route whose input huma validates and whose output is JSON.
func typed[I, O any](t *table, r route, handle func(exchange, *I) (O, error)) {
	op := r.operation()
	op.Middlewares = huma.Middlewares{func(ctx huma.Context, next func(huma.Context)) {
		request, w := humago.Unwrap(ctx)
		next(huma.WithValue(ctx, exchangeKey{}, exchange{request, w.Header()}))
	}}
	t.adding = r
	huma.Register(t.huma, op, func(ctx context.Context, in *I) (*body[O], error) {
		x := ctx.Value(exchangeKey{}).(exchange)
		out, err := handle(x, in)
		if err != nil {
			return nil, t.api.explain(x.Request, err)
		}
		return &body[O]{out}, nil
	})
}

// content describes bodies by media type. A nil type stands for any bytes.
type content map[string]reflect.Type

// shape describes a raw route.
type shape struct {
	query          map[string]string // descriptions by name
	takes, answers content
	// refusals are the statuses that come with the body of an answer.
	refusals []int
}

// raw adds a route that reads and writes its own bytes. Its handler returns an
// error only if it has written none.
func (t *table) raw(r route, s shape, handle func(http.ResponseWriter, *http.Request) error) {
	op := r.operation()
	for _, name := range slices.Sorted(maps.Keys(s.query)) {
		op.Parameters = append(op.Parameters, &huma.Param{Name: name, In: "query", Description: s.query[name], Schema: &huma.Schema{Type: huma.TypeString}})
	}
	if s.takes != nil {
		op.RequestBody = &huma.RequestBody{Required: true, Content: t.media(s.takes)}
	}
	op.Responses = map[string]*huma.Response{
		"default": {Description: "Error", Content: t.media(content{jsonType: reflect.TypeFor[problem.Problem]()})},
	}
	for _, status := range append(s.refusals, op.DefaultStatus) {
		op.Responses[strconv.Itoa(status)] = &huma.Response{Description: http.StatusText(status), Content: t.media(s.answers)}
	}
	t.huma.OpenAPI().AddOperation(&op)
	t.adding = r
	t.HandleFunc(r.pattern, func(w http.ResponseWriter, request *http.Request) {
		if err := handle(w, request); err != nil {
			t.api.explain(request, err).Write(w)
		}
	})
}

func (t *table) media(c content) map[string]*huma.MediaType {
	media := map[string]*huma.MediaType{}
	for name, kind := range c {
		media[name] = &huma.MediaType{}
		if kind != nil {
			media[name].Schema = t.huma.OpenAPI().Components.Schemas.Schema(kind, true, "")
		}
	}
	return media
}

func (t *table) description() ([]byte, error) {
	text, err := json.MarshalIndent(t.huma.OpenAPI(), "", "  ")
	return append(text, '\n'), err
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", jsonType)
	w.WriteHeader(status)
	_ = huma.DefaultJSONFormat.Marshal(w, value) // fails only if the client has left
}
