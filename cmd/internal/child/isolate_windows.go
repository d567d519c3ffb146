package child

import (
	"os/exec"
	"syscall"
)

// isolate keeps Ctrl-C from reaching the child, where it could pass for a crash.
func isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}
