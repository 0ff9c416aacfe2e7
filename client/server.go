package client

import (
	"context"
	"net/http"
)

// Info describes the server.
func (c *Client) Info(ctx context.Context) (Info, error) { return get[Info](ctx, c, "info") }

// Folder describes a folder on the server: by default the one it was started in.
func (c *Client) Folder(ctx context.Context, dir string) (Folder, error) {
	return get[Folder](ctx, c, "folders"+query("path", dir))
}

// Defaults returns the mode and the budget that a new session in a folder would have.
func (c *Client) Defaults(ctx context.Context, cwd string) (Defaults, error) {
	return get[Defaults](ctx, c, "defaults"+query("cwd", cwd))
}

// Branches lists those from which a worktree of a folder can begin.
func (c *Client) Branches(ctx context.Context, cwd string) (Branches, error) {
	return get[Branches](ctx, c, "branches"+query("cwd", cwd))
}

// Attach uploads a file, for use in a Prompt's AttachmentIDs.
func (c *Client) Attach(ctx context.Context, name string, data []byte) (Attachment, error) {
	header := http.Header{"Content-Type": {"application/octet-stream"}}
	return decode[Attachment](c.fetch(ctx, request{http.MethodPost, "attachments" + query("name", name), header, data}))
}

// Pair makes a link that signs one device in.
func (c *Client) Pair(ctx context.Context) (Pairing, error) {
	return post[Pairing](ctx, c, "pair", nil)
}

// Devices lists the browsers that are signed in, oldest first.
func (c *Client) Devices(ctx context.Context) ([]Device, error) {
	list, err := get[DeviceList](ctx, c, "devices")
	return list.Devices, err
}

// Revoke signs a device out.
func (c *Client) Revoke(ctx context.Context, deviceID string) error {
	return c.act(ctx, http.MethodDelete, path("devices", deviceID), nil)
}
