// Package buildid identifies the running executable, by the start of its SHA-256.
package buildid

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"runtime"
	"sync"
)

var (
	once sync.Once
	id   string
)

// Get is empty if the program cannot be read.
func Get() string {
	once.Do(func() { id = hash() })
	return id
}

// Inherit gives a child process its parent's answer, since hashing can take longer
// than a small trial does. It has no effect after [Get].
func Inherit(parents string) { once.Do(func() { id = parents }) }

func hash() string {
	path, _ := os.Executable()
	if runtime.GOOS == "linux" {
		path = "/proc/self/exe" // what is running, even if the file has been replaced
	}
	program, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer program.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, program); err != nil {
		return ""
	}
	return hex.EncodeToString(sum.Sum(nil)[:8])
}
