package gateenv

import (
	"reflect"
	"testing"

	"github.com/pier/pier/internal/gate"
)

func TestTheGateKnowsPisFoldersAndEveryAddress(t *testing.T) {
	t.Setenv("XDG_DATA_HOME", "/share")
	t.Setenv("XDG_CONFIG_HOME", "/etc")
	pier := Pier{DataDir: "/data", CacheDir: "/cache", Config: "/pier.json", URLs: []string{"http://[::]:3141", "", "https://pier.example/pi/"}}
	want := gate.Env{
		AgentDir: "/home/last/agent",
		Home:     "/home/last", Temp: []string{"/scratch", "/tmp"},
		Protected: []string{"/data", "/cache", "/pier.json", "/share/pier", "/etc/pier/config.json"},
		OwnAddrs:  []string{"[::]:3141", "pier.example:443"},
	}
	got := pier.Env([]string{"HOME=/home/first", "TMPDIR=/scratch/", "HOME=/home/last", "PI_CODING_AGENT_DIR=~/agent"})
	if got.Unkept = nil; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}
