package record

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
)

var errCutShort = errors.New("the record is cut short (each must be whole, on one line)")

// startsRecord reports whether text could be the start of a record. A sweep truncates a torn first line, so this
// keeps it from truncating a file that is not a results file.
func startsRecord(text []byte) bool {
	const start = `{"schema":`
	text = bytes.TrimRight(text, "\x00")
	return len(text) > 0 && bytes.HasPrefix([]byte(start), text[:min(len(text), len(start))])
}

func decode(text []byte) (*Record, error) {
	if text[0] == '{' && tooManyValues(text) {
		return nil, errTooManyValues
	}
	r := new(Record)
	err := r.UnmarshalJSON(text)
	// A newer schema may have changed a field's type, so the schema is checked before the decoder's error.
	if r.Schema > Schema {
		return nil, fmt.Errorf("the record has schema %d, and this stmbench7 reads schema %d: use a newer one", r.Schema, Schema)
	}
	if err != nil {
		return nil, explain(text, err)
	}
	if err := cmp.Or(validate(r), checkSize(r, len(text))); err != nil {
		return nil, err
	}
	return r, nil
}

// explain puts the decoder's error for a line in words that say what to do.
func explain(text []byte, err error) error {
	var mistyped *json.UnmarshalTypeError
	switch {
	case bytes.HasPrefix(text, []byte("\xff\xfe")), bytes.HasPrefix(text, []byte("\xfe\xff")), bytes.HasPrefix(text, []byte("{\x00\"\x00")):
		return errors.New("the file is in UTF-16: save it as UTF-8")
	case bytes.HasPrefix(text, []byte("\x1f\x8b")):
		return errors.New("the file is compressed: unpack it first")
	case cutShort(text):
		return errCutShort
	case text[0] != '{':
		return errors.New("not a result record: each line must be one JSON object")
	case bytes.Contains(text, []byte("}\r")):
		return errors.New("the lines end in a bare carriage return: save the file with LF or CRLF line ends")
	case errors.As(err, &mistyped):
		return fmt.Errorf("field %s cannot be %s", mistyped.Field, mistyped.Value)
	}
	return fmt.Errorf("not valid JSON: %w", err)
}

// cutShort reports whether text is the start of an object. A power cut can leave
// zeros where the rest should be.
func cutShort(text []byte) bool {
	if text = bytes.TrimRight(text, "\x00"); len(text) == 0 {
		return true
	}
	err := json.NewDecoder(bytes.NewReader(text)).Decode(new(json.RawMessage))
	return text[0] == '{' && errors.Is(err, io.ErrUnexpectedEOF)
}

// validate refuses what would otherwise become a wrong figure.
func validate(r *Record) error {
	if r.Schema < 1 {
		return errors.New("not a result record: it has no schema of 1 or more")
	}
	switch r.Status {
	case StatusOK:
		if r.OpsPerS == nil {
			return errors.New("the status is ok, but ops_per_s is missing")
		}
	case StatusInvalid, StatusTimeout, StatusCrashed, StatusInterrupted:
	default:
		return fmt.Errorf("unknown status %.40q (want ok, invalid, timeout, crashed or interrupted)", r.Status)
	}
	// Far beyond any measurement, and small enough that sums and axes stay finite.
	const huge = 1e18
	switch {
	case r.Config.STM == "":
		return errors.New("config.stm is missing")
	case r.Config.Threads < 1:
		return errors.New("config.threads must be 1 or more")
	case r.Config.SimulatedCores < 0 || r.Simulation != nil && r.Config.SimulatedCores == 0:
		return errors.New("config.simulated_cores must be 1 or more in a simulated record")
	case r.OpsPerS != nil && (*r.OpsPerS < 0 || *r.OpsPerS > huge):
		return fmt.Errorf("ops_per_s cannot be %g", *r.OpsPerS)
	case r.ElapsedS < 0 || r.ElapsedS > huge:
		return fmt.Errorf("elapsed_s cannot be %g", r.ElapsedS)
	}
	return validateExplanation(r)
}

func validateExplanation(r *Record) error {
	negative := func(t *TimeSplit) bool {
		return t != nil && min(t.UsefulNS, t.WastedNS, t.WaitingNS, t.BackoffNS, t.ValidationNS, t.CommitNS) < 0
	}
	switch {
	case r.Time != nil && !r.Config.Explain:
		return errors.New("the record has a time split, but config.explain is not set")
	case negative(r.Time) || r.IdleNS < 0 || slices.ContainsFunc(r.Operations, func(op OperationStats) bool { return negative(op.Time) }):
		return errors.New("a part of a time split cannot be negative")
	case slices.ContainsFunc(r.Conflicts, func(c Conflict) bool { return c.WastedNS < 0 }):
		return errors.New("a conflict's wasted_ns cannot be negative")
	case slices.ContainsFunc(r.Waits, func(w Wait) bool { return w.WaitingNS < 0 }):
		return errors.New("a wait's waiting_ns cannot be negative")
	}
	return nil
}

// Recognize reports whether r starts like a results file of any schema, even a
// damaged one. It is for deciding not to overwrite a file.
func Recognize(r io.Reader) bool {
	head, _ := io.ReadAll(io.LimitReader(r, 1<<20)) // what could be read decides
	head = bytes.TrimLeft(head, blank)
	return bytes.HasPrefix(head, []byte("{")) && bytes.Contains(head, []byte(`"schema"`))
}
