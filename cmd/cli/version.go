package cli

import (
	"fmt"

	"github.com/stmbench7-go/stmbench7/workloads"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

func versionLine() string {
	env := workloads.CurrentEnv()
	line := fmt.Sprintf("stmbench7 %s, %s %s/%s, record schema %d", env.Version, env.Go, env.OS, env.Arch, record.Schema)
	if env.Race {
		line += ", race detector on"
	}
	return line
}
