//go:build !linux

package kit

func ownPeak() int64 { return 0 }
