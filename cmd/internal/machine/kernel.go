package machine

import (
	"regexp"
	"strings"
)

var (
	kernelVersion = regexp.MustCompile(`^\d+\.\d+`)
	// A flavour is a word with no digit, such as generic or lowlatency. Real-time kernels number theirs, as in rt14.
	kernelFlavour = regexp.MustCompile(`^(?:([a-zA-Z]+)|(rt)\d+)$`)
)

// kernelSeries leaves out a kernel's patch level, in which the nodes of a cluster differ while it is being updated.
// It keeps the major and minor version and the flavour, so 5.15.0-91-generic becomes "5.15 generic".
func kernelSeries(os, release string) string {
	version := kernelVersion.FindString(release)
	// Windows 10 and 11 are both 10.0. Their third number names the release, and an update leaves it as it is.
	if version == "" || os == "windows" {
		return release
	}
	series := []string{version}
	for _, word := range strings.FieldsFunc(release, func(r rune) bool { return strings.ContainsRune(".-+", r) }) {
		if flavour := kernelFlavour.FindStringSubmatch(word); flavour != nil {
			series = append(series, flavour[1]+flavour[2])
		}
	}
	return strings.Join(series, " ")
}
