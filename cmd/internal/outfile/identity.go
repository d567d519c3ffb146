package outfile

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// An identity is the same for all names of a file, even one whose folder has yet to be made.
type identity struct {
	// existing is the file, or else the nearest folder above it that exists. It is nil if nothing can be seen.
	existing fs.FileInfo
	// missing is the rest of the way.
	missing string
}

// ignoresCase says that the system's usual file system takes A and a for one name.
const ignoresCase = runtime.GOOS == "darwin" || runtime.GOOS == "windows"

func identify(path string) (id identity) {
	if info, err := os.Stat(path); err == nil {
		return identity{existing: info}
	}
	for path = realPath(path, mostLinks); ; path = filepath.Dir(path) {
		if info, err := os.Stat(path); err == nil || path == filepath.Dir(path) {
			id.existing = info
			break
		}
		id.missing = filepath.Join(filepath.Base(path), id.missing)
	}
	if ignoresCase {
		id.missing = strings.ToLower(id.missing)
	}
	return id
}

// realPath follows the links in every part of a path, as the system will once the missing
// folders exist. A loop of links ends when depth runs out.
func realPath(path string, depth int) string {
	if whole, err := filepath.EvalSymlinks(path); err == nil {
		return whole
	}
	path = strings.TrimRight(filepath.FromSlash(path), string(filepath.Separator))
	dir, name := filepath.Split(path)
	if dir != "" && name != "" {
		path = filepath.Join(realPath(dir, depth), name)
	}
	if target := resolve(path); target != path && depth > 0 {
		return realPath(target, depth/2)
	}
	return path
}
