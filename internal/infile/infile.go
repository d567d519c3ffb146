// Package infile reads the files that a user names.
package infile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/dustin/go-humanize"
)

// Read returns the content of a regular file of at most limit bytes. A pipe is refused, since
// each trial of a sweep reads the file again. The error leaves it to the caller to name the file.
func Read(path string, limit int64) ([]byte, error) {
	content, err := read(path, limit)
	if named, ok := errors.AsType[*fs.PathError](err); ok {
		err = named.Err
	}
	return content, err
}

func read(path string, limit int64) ([]byte, error) {
	// Opening a named pipe would block, so look first.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("not a regular file")
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	content, err := io.ReadAll(io.LimitReader(f, limit+1))
	if int64(len(content)) > limit {
		return nil, errors.New("larger than the limit of " + strings.Replace(humanize.IBytes(uint64(limit)), ".0", "", 1))
	}
	return content, err
}
