package client

import "context"

// The kinds of a File.
const (
	FileFolder = "folder"
	FileText   = "text"
	FileImage  = "image"
	FileBinary = "binary"
	FileLarge  = "large"
	FilePipe   = "pipe"
	FileSocket = "socket"
	FileDevice = "device"
)

// File is something in a session's folder, as far as it can be shown.
type File struct {
	Path    string        `json:"path" doc:"Relative to the session's folder, which is itself \".\"."`
	Kind    string        `json:"kind" enum:"folder,text,image,binary,large,pipe,socket,device"`
	Size    int64         `json:"size"`
	Text    string        `json:"text,omitempty"`
	Entries []FolderEntry `json:"entries,omitempty" doc:"Folders first, then by name."`
	Omitted int           `json:"omitted,omitempty" doc:"At least this many entries are left out."`
}

// FolderEntry is a name in a folder.
type FolderEntry struct {
	Name   string `json:"name" doc:"A byte that is not UTF-8 is written as U+10FF00 plus its value, here and in paths."`
	Folder bool   `json:"folder,omitempty"`
	Link   bool   `json:"link,omitempty"`
}

// File reads a file or lists a folder. The name is relative to the session's folder, or absolute and inside it.
func (c *Client) File(ctx context.Context, id, name string) (File, error) {
	return get[File](ctx, c, path("sessions", id, "file")+query("path", name))
}

// FileContent returns all the bytes of a regular file in the session's folder.
func (c *Client) FileContent(ctx context.Context, id, name string) ([]byte, error) {
	return c.download(ctx, path("sessions", id, "file", "content")+query("path", name))
}
