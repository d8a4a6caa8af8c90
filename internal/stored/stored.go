// Package stored lets a type with private state say what of it is saved, without exporting a method for that.
package stored

import (
	"errors"
	"fmt"
	"reflect"
)

var (
	// ErrDamaged is wrapped by the error for saved state that is cut short, altered or inconsistent.
	ErrDamaged = errors.New("damaged")
	// ErrNewer is wrapped by the error for saved state in a format of a later release.
	ErrNewer = errors.New("saved by a later release")
)

// Damaged returns an error that wraps ErrDamaged.
func Damaged(subject string, cause error) error {
	return fmt.Errorf("%s is %w: %w", subject, ErrDamaged, cause)
}

// CheckFormat refuses a format above the latest that this release knows.
func CheckFormat(subject string, format, latest int) error {
	if format > latest {
		return fmt.Errorf("%s was %w: it has format %d, but this release reads only up to %d", subject, ErrNewer, format, latest)
	}
	return nil
}

// A Form is a struct of exported fields that stands in for a type. Values are passed by pointer.
type Form struct {
	Type    reflect.Type
	Of      func(value any) (form any)
	Restore func(value, form any) error
}

var forms = map[reflect.Type]Form{}

// Register gives V the form F. It is for a package's init function.
func Register[V, F any](of func(*V) *F, restore func(*V, *F) error) {
	forms[reflect.TypeFor[V]()] = Form{
		Type:    reflect.TypeFor[F](),
		Of:      func(value any) any { return of(value.(*V)) },
		Restore: func(value, form any) error { return restore(value.(*V), form.(*F)) },
	}
}

// FormOf returns the form that is registered for a type.
func FormOf(t reflect.Type) (Form, bool) {
	form, registered := forms[t]
	return form, registered
}
