package explore

import (
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/stmbench7-go/stmbench7/internal/param"
	"github.com/stmbench7-go/stmbench7/stm"
)

// A Token is all that it takes to repeat a schedule. Its text needs no quoting in a shell:
//
//	tl2,backoff:wx.wy/rx.ry:0b17a:5c1e09f3
//
// Colons separate four fields:
//
//   - The engine with its parameters, then its manager, validation and stamps.
//   - The script, or "go" for a Custom program.
//   - The switches. Each is a step's number and a goroutine's letter, so 17a runs the first goroutine at step
//     17.
//   - A fingerprint of the steps, followed by a checksum of the token.
type Token struct {
	Engine string
	// Script is nil for a Custom program.
	Script *Script

	params      map[string]string
	stamps      bool
	switches    []switchTo
	fingerprint uint16
}

const (
	customProgram = "go"
	stampsOption  = "stamps"
	checksumWidth = 4
)

var (
	packScript   = strings.NewReplacer(" | ", "/", "; ", "+", " ", ".", "(", "@", ")", "%")
	unpackScript = strings.NewReplacer("/", "|", "+", ";", ".", " ", "@", "(", "%", ")")
	tokenShape   = regexp.MustCompile(`^([^:]+):([^:]+):((?:\d{1,5}[a-h])*):([0-9a-f]{4})[0-9a-f]{4}$`)
	switchShape  = regexp.MustCompile(`(\d+)([a-h])`)
)

// Options returns the options that the schedule ran under.
func (t *Token) Options() []stm.Option {
	options := []stm.Option{stm.WithParams(t.params)}
	if t.stamps {
		options = append(options, stm.WithStamps())
	}
	return options
}

// placedParams each have a place in the text, and need no name there.
var placedParams = []string{"cm", "validation"}

// String returns the text that ParseToken reads.
func (t *Token) String() string {
	own, settings := maps.Clone(t.params), []string{""}
	delete(own, "wait") // time is virtual
	for _, name := range placedParams {
		settings = append(settings, url.QueryEscape(own[name]))
		delete(own, name)
	}
	settings[0] = url.QueryEscape(param.Join(t.Engine, own))
	if t.stamps {
		settings = append(settings, stampsOption)
	}
	program := customProgram
	if t.Script != nil {
		program = packScript.Replace(t.Script.String())
	}
	text := strings.TrimRight(strings.Join(settings, ","), ",") + ":" + program + ":"
	for _, s := range t.switches {
		text += fmt.Sprintf("%d%c", s.step, 'a'+s.goroutine)
	}
	text += fmt.Sprintf(":%04x", t.fingerprint)
	return text + checksum(text)
}

func checksum(text string) string {
	return fmt.Sprintf("%04x", uint16(crc32.ChecksumIEEE([]byte(text))))
}

// ParseToken reads a token, and refuses one that was cut or changed.
func ParseToken(text string) (*Token, error) {
	text = strings.TrimSpace(text)
	fields := tokenShape.FindStringSubmatch(text)
	if fields == nil {
		return nil, errors.New("not a schedule token, which looks like tl2,backoff:wx.wy/rx.ry:0b17a:5c1e09f3")
	}
	errDamaged := errors.New("the schedule token is damaged: copy it again, whole and unchanged")
	if end := len(text) - checksumWidth; checksum(text[:end]) != text[end:] {
		return nil, errDamaged
	}
	// Errors are ignored here. A field that does not parse makes t.String() differ from text, which the last
	// comparison catches.
	t, settings := new(Token), fields[1]
	next := func() (field string) {
		field, settings, _ = strings.Cut(settings, ",")
		field, _ = url.QueryUnescape(field)
		return field
	}
	t.Engine, t.params, _ = param.Split(next())
	for _, name := range placedParams {
		t.params = param.With(t.params, name, next())
	}
	t.stamps = settings == stampsOption
	if fields[2] != customProgram {
		t.Script, _ = ParseScript(unpackScript.Replace(fields[2]))
	}
	for _, s := range switchShape.FindAllStringSubmatch(fields[3], -1) {
		at, _ := strconv.Atoi(s[1])
		t.switches = append(t.switches, switchTo{at, int(s[2][0] - 'a')})
	}
	fingerprint, _ := strconv.ParseUint(fields[4], 16, 16)
	if t.fingerprint = uint16(fingerprint); t.String() != text {
		return nil, errDamaged
	}
	return t, nil
}
