package client

import (
	"context"
	"net/http"
	"time"
)

// Provider is a source of models that pi knows.
type Provider struct {
	ID      string        `json:"id"`
	Name    string        `json:"name"`
	Methods []LoginMethod `json:"methods"`
	Ready   bool          `json:"ready" doc:"pi has credentials for it. The provider has not been asked whether they are good."`
	Source  string        `json:"source,omitempty" doc:"Where they come from: stored, for a login, which logging out removes; or a variable's name, models.json and the like."`
	Models  int           `json:"models" doc:"How many of its models can be used now."`
}

// LoginMethod is a way to log in to a provider.
type LoginMethod struct {
	Type string `json:"type" enum:"api_key,oauth"`
	Name string `json:"name"`
}

// ProviderList holds the providers, by name.
type ProviderList struct {
	Providers []Provider `json:"providers"`
	Problem   string     `json:"problem,omitempty" doc:"What pi finds wrong with models.json or a provider."`
}

// ProviderRef names a provider.
type ProviderRef struct {
	Provider string `json:"provider" minLength:"1" maxLength:"200"`
}

// NewLogin begins a login.
type NewLogin struct {
	Provider string `json:"provider" minLength:"1" maxLength:"200"`
	Method   string `json:"method" enum:"api_key,oauth"`
}

// LoginState says how a login stands.
type LoginState string

// Every state but the first is final.
const (
	LoginRunning   LoginState = "running"
	LoginDone      LoginState = "done"
	LoginFailed    LoginState = "failed"
	LoginCancelled LoginState = "cancelled"
)

// Login is a provider's flow, under way or just ended. It never holds what was typed.
type Login struct {
	ID        string        `json:"id"`
	Node      string        `json:"node,omitempty" doc:"In a cluster, the node that logs in."`
	Provider  string        `json:"provider"`
	State     LoginState    `json:"state" enum:"running,done,failed,cancelled"`
	Revision  int           `json:"revision" doc:"Grows with each change."`
	ExpiresAt time.Time     `json:"expiresAt"`
	Notices   []LoginNotice `json:"notices,omitempty"`
	Prompt    *LoginPrompt  `json:"prompt,omitempty" doc:"What it waits to be told. It may withdraw this."`
	Error     string        `json:"error,omitempty"`
}

// LoginList holds the logins that are under way: at most one.
type LoginList struct {
	Logins []Login `json:"logins"`
}

// LoginNotice is something that a flow shows.
type LoginNotice struct {
	Type    string      `json:"type" enum:"info,auth_url,device_code,progress"`
	Message string      `json:"message,omitempty"`
	Code    string      `json:"code,omitempty" doc:"To be entered at the link."`
	Links   []LoginLink `json:"links,omitempty"`
}

// LoginLink is a page to open.
type LoginLink struct {
	URL   string `json:"url" doc:"Always http or https."`
	Label string `json:"label,omitempty"`
}

// LoginPrompt is a flow's question.
type LoginPrompt struct {
	ID          string        `json:"id"`
	Type        string        `json:"type" enum:"text,secret,select,manual_code"`
	Message     string        `json:"message"`
	Placeholder string        `json:"placeholder,omitempty"`
	Options     []LoginOption `json:"options,omitempty"`
}

// LoginOption is a choice of a select prompt.
type LoginOption struct {
	ID          string `json:"id"`
	Label       string `json:"label"`
	Description string `json:"description,omitempty"`
}

// LoginAnswer answers a prompt.
type LoginAnswer struct {
	PromptID string `json:"promptId"`
	Value    string `json:"value" maxLength:"16384" doc:"The text, or an option's id."`
}

// Providers lists the providers that a node's pi knows. For node, see Nodes.
func (c *Client) Providers(ctx context.Context, node string) (ProviderList, error) {
	return get[ProviderList](ctx, c, "providers"+query("node", node))
}

// LogIn begins a login, and cancels the node's earlier one. Follow it with AwaitLogin.
func (c *Client) LogIn(ctx context.Context, node string, login NewLogin) (Login, error) {
	return post[Login](ctx, c, "logins"+query("node", node), login)
}

// Logins returns the login that is under way, if one is.
func (c *Client) Logins(ctx context.Context, node string) ([]Login, error) {
	list, err := get[LoginList](ctx, c, "logins"+query("node", node))
	return list.Logins, err
}

// AwaitLogin returns a login once it has changed or is over.
func (c *Client) AwaitLogin(ctx context.Context, login Login) (Login, error) {
	for {
		now, err := get[Login](ctx, c, path("logins", login.ID)+query("node", login.Node, "after", login.Revision))
		if err != nil || now.Revision > login.Revision || now.State != LoginRunning {
			return now, err
		}
	}
}

// AnswerLogin answers a login's prompt.
func (c *Client) AnswerLogin(ctx context.Context, login Login, value string) (Login, error) {
	answer := LoginAnswer{Value: value}
	if login.Prompt != nil {
		answer.PromptID = login.Prompt.ID
	}
	return post[Login](ctx, c, path("logins", login.ID, "answer")+query("node", login.Node), answer)
}

// CancelLogin ends a login, and returns once its process is gone.
func (c *Client) CancelLogin(ctx context.Context, login Login) error {
	return c.act(ctx, http.MethodDelete, path("logins", login.ID)+query("node", login.Node), nil)
}

// LogOut removes what a login stored for a provider.
func (c *Client) LogOut(ctx context.Context, node, provider string) error {
	return c.act(ctx, http.MethodPost, "logout"+query("node", node), ProviderRef{provider})
}
