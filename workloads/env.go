package workloads

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/stmbench7-go/stmbench7/internal/buildid"
)

const modulePath = "github.com/stmbench7-go/stmbench7"

// CurrentEnv describes this machine and this process as they are now.
func CurrentEnv() Env {
	env := fixedEnv()
	env.GOMAXPROCS = runtime.GOMAXPROCS(0)
	env.GOGC = int(int64(readMetric("/gc/gogc:percent").Uint64()))
	if limit := debug.SetMemoryLimit(-1); limit != math.MaxInt64 {
		env.GOMEMLIMIT = limit
	}
	return env
}

var fixedEnv = sync.OnceValue(func() Env {
	env := Env{Version: "(unknown)", Build: buildid.Get(), Go: runtime.Version(), OS: runtime.GOOS, Arch: runtime.GOARCH, Cores: runtime.NumCPU()}
	env.Host, _ = os.Hostname() // a machine with no name can still be measured
	describeMachine(&env)
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return env
	}
	for _, module := range append(info.Deps, &info.Main) {
		if module.Path == modulePath && module.Version != "" {
			env.Version = module.Version
		}
	}
	for _, setting := range info.Settings {
		env.Race = env.Race || setting.Key == "-race" && setting.Value == "true"
	}
	return env
})
