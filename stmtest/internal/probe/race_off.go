//go:build !race

package probe

func races() int { return 0 }
