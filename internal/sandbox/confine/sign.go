package confine

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/pier/pier/internal/util/environ"
)

// This file signs commits for confined commands, which see neither keys nor agents. git takes
// a link to this program for gpg or ssh-keygen, and that hands the commit to pier.

const (
	signerPrefix   = "pier-sign-"
	signerVariable = "PIER_SIGNER"
	// signLimit leaves a person the time to touch a key.
	signLimit = time.Minute
	gpg       = "gpg"
	sshKeygen = "ssh-keygen"
)

type signRequest struct {
	Secret, Program string
	// Key is gpg's name for one, or the file that git gave ssh-keygen.
	Key     string
	Payload []byte
}

type signReply struct {
	Signature, Said []byte
	Error           string
}

func init() {
	if program, ok := strings.CutPrefix(filepath.Base(os.Args[0]), signerPrefix); ok {
		if err := standIn(program, os.Args[1:]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		os.Exit(0)
	}
}

// standIn leaves to the real program whatever pier does not do, such as signing with a test's own key.
func standIn(program string, args []string) error {
	path, err := exec.LookPath(program)
	request, last := signRequest{Program: program}, len(args)-1
	switch key := slices.Index(args, "-f") + 1; {
	case program == gpg && last > 0 && args[last-1] == "-bsau":
		request.Key = args[last]
		request.Payload, _ = io.ReadAll(os.Stdin) // git fails if it gets no signature
	case program == sshKeygen && key > 0 && key < last && slices.Contains(args, "sign"):
		request.Key, request.Payload = args[key], []byte(read(args[last]))
	case err == nil:
		return syscall.Exec(path, append([]string{program}, args...), os.Environ())
	default:
		return err
	}
	reply, err := askToSign(request)
	switch {
	case err != nil:
		cmd := exec.Command(program, args...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(request.Payload), os.Stdout, os.Stderr
		if cmd.Run() != nil {
			return fmt.Errorf("pier could not sign this: %w", err)
		}
		return nil
	case program == sshKeygen:
		return os.WriteFile(args[last]+".sig", reply.Signature, 0o600)
	}
	_, _ = os.Stderr.Write(reply.Said) // git fails if it misses the status
	_, err = os.Stdout.Write(reply.Signature)
	return err
}

func askToSign(request signRequest) (reply signReply, err error) {
	address, secret, _ := strings.Cut(os.Getenv(signerVariable), " ")
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return reply, err
	}
	defer conn.Close()
	request.Secret = secret
	if err = json.NewEncoder(conn).Encode(request); err == nil {
		err = json.NewDecoder(conn).Decode(&reply)
	}
	if reply.Error != "" {
		err = errors.New(reply.Error)
	}
	return reply, err
}

// signers maps a session's secret to its *state.
var signers sync.Map

// signerAddress is empty if pier cannot listen.
var signerAddress = sync.OnceValue(func() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return ""
	}
	go func() {
		for {
			if conn, err := listener.Accept(); err == nil {
				go serveSigning(conn)
			} else {
				time.Sleep(time.Second) // out of descriptors
			}
		}
	}()
	return listener.Addr().String()
})

// signing changes nothing for a user who does not sign.
func (s *state) signing(l *layout, scratch string, pairs []string) []string {
	if !l.signs || signerAddress() == "" {
		return pairs
	}
	signers.Store(s.secret, s)
	link := func(program string) string {
		path := filepath.Join(scratch, signerPrefix+program)
		if root, err := openScratch(scratch); err == nil {
			defer root.Close()
			_ = root.Symlink(self(), filepath.Base(path)) // it may be there already
		}
		return path
	}
	return withGitSettings(with(pairs, signerVariable+"="+signerAddress()+" "+s.secret),
		"gpg.openpgp.program="+link(gpg), "gpg.ssh.program="+link(sshKeygen))
}

var self = sync.OnceValue(func() string {
	program, _ := os.Executable() // then git says that it cannot run it
	return program
})

func serveSigning(conn net.Conn) {
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(2 * signLimit)) // fails only if it is closed
	var request signRequest
	if json.NewDecoder(io.LimitReader(conn, 1<<20)).Decode(&request) != nil {
		return
	}
	value, known := signers.Load(request.Secret)
	if !known {
		return
	}
	s := value.(*state)
	s.mu.Lock()
	l := s.layout
	s.mu.Unlock()
	reply, err := l.sign(request)
	if err != nil {
		reply = signReply{Error: fmt.Sprintf("%v: %s", err, reply.Said)}
	}
	_ = json.NewEncoder(conn).Encode(reply) // fails only if the command is gone
}

var commitOrTag = regexp.MustCompile(`^(tree [0-9a-f]{40,64}\n(parent|author) |object [0-9a-f]{40,64}\ntype )`)

// sign takes its program from the user's own settings alone: a command may have just written the repository's.
func (l *layout) sign(request signRequest) (signReply, error) {
	if !commitOrTag.Match(request.Payload) {
		return signReply{}, errors.New("only commits and tags are signed")
	}
	variables := l.outside(environ.WithoutSecrets(l.variables), true)
	own := map[string]string{}
	records, _ := l.gitSettings(l.site.folder, variables, "", "--show-scope", "--list") // then the defaults hold
	for pair := range slices.Chunk(records, 2) {
		key, value, _ := strings.Cut(pair[len(pair)-1], "\n")
		if pair[0] != "local" && pair[0] != "worktree" || key == "user.signingkey" {
			own[key] = value
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), signLimit)
	defer cancel()
	run := func(program string, args ...string) (signReply, error) {
		var said bytes.Buffer
		cmd := exec.CommandContext(ctx, l.program(l.expand(program)), args...)
		cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stderr, cmd.WaitDelay = "/", variables, bytes.NewReader(request.Payload), &said, time.Second
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // it must not ask for a passphrase on pier's terminal
		signature, err := cmd.Output()
		return signReply{Signature: signature, Said: said.Bytes()}, err
	}
	if request.Program == gpg {
		return run(cmp.Or(own["gpg.openpgp.program"], own["gpg.program"], gpg), "--status-fd=2", "-bsau", request.Key)
	}

	// In the temp folder, a command could swap the payload, or the signature for a link to a key.
	private, err := l.private()
	if err != nil {
		return signReply{}, err
	}
	dir, err := os.MkdirTemp(private, "sign")
	if err != nil {
		return signReply{}, err
	}
	defer os.RemoveAll(dir)
	key, payload := l.expand(own["user.signingkey"]), filepath.Join(dir, "payload")
	if public, literal := strings.CutPrefix(key, "key::"); literal || strings.HasPrefix(key, "ssh-") {
		key = filepath.Join(dir, "key.pub")
		err = os.WriteFile(key, []byte(public), 0o600)
	} else if key != request.Key {
		err = errors.New("the key is not the one in user.signingKey")
	}
	if err = cmp.Or(err, os.WriteFile(payload, request.Payload, 0o600)); err != nil {
		return signReply{}, err
	}
	reply, err := run(cmp.Or(own["gpg.ssh.program"], sshKeygen), "-Y", "sign", "-n", "git", "-f", key, payload)
	reply.Signature = []byte(read(payload + ".sig"))
	return reply, err
}
