package probe

import (
	"time"

	"golang.org/x/sys/windows"
)

// CPU returns the process's time in user mode.
func CPU() time.Duration {
	var created, exited, kernel, user windows.Filetime
	_ = windows.GetProcessTimes(windows.CurrentProcess(), &created, &exited, &kernel, &user) // fails only on a bad handle
	return 100 * (time.Duration(user.HighDateTime)<<32 | time.Duration(user.LowDateTime))
}
