package owntime

import (
	"time"

	"golang.org/x/sys/windows"
)

func cpu() (user, kernel time.Duration) {
	var created, exited, inKernel, inUser windows.Filetime
	_ = windows.GetProcessTimes(windows.CurrentProcess(), &created, &exited, &inKernel, &inUser) // fails only on a bad handle
	length := func(t windows.Filetime) time.Duration {
		return 100 * (time.Duration(t.HighDateTime)<<32 | time.Duration(t.LowDateTime))
	}
	return length(inUser), length(inKernel)
}
