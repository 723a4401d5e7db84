package spec

import (
	"errors"
	"slices"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/checks"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/tree"
)

// expandTree expands the variables under n, and then does what had to wait for
// them: it coerces values, keys lists and finds repeats. It reports whether n
// is valid.
func (r *resolver) expandTree(n *tree.Node) bool {
	if n.Type.Scalar() {
		if r.looksLikeVariable(n.Text) {
			r.warnf(n.Pos, "", "%s", nearMissMessage)
		}
		return !hasVariable(n.Text) || r.expandScalar(n)
	}
	n.DeleteFunc(func(c *tree.Node) bool {
		mark := r.mark()
		valid := r.expandTree(c)
		if n.Type.Kind == tree.Map && hasVariable(c.Key) {
			key, ok := r.expand(c.Key, c.Pos)
			if ok && key == "" {
				r.errorf(c.Pos, "", "a name expands to nothing; give its variable a value")
			}
			if valid = valid && ok && key != ""; valid {
				c.Key = key
			}
		}
		if n.Type.Key == nil {
			r.under(mark, c.Key)
		} else if r.mark() > mark {
			r.under(mark, itemKey(n.Type, c))
		}
		return !valid
	})
	r.checkRepeats(n, r.errorf)
	return true
}

func (r *resolver) expandScalar(n *tree.Node) bool {
	text, ok := r.expand(n.Text, n.Pos)
	if !ok {
		return false
	}
	n.Text = text
	if r.isLookedUp(n) && slices.Contains(ownEnums, n.Type) {
		r.errorf(n.Pos, "", "comes from SSM, and must be known without AWS; write the value out")
		return false
	} else if r.isLookedUp(n) { // its type is checked once it has a value
		return true
	}
	text, err := coerce(n.Type, text)
	if err != nil {
		r.errorf(n.Pos, "", "%v (with the variables of the service %.80q)", err, r.doc.name)
		return false
	}
	n.Text = text
	return true
}

func (r *resolver) expand(text string, at tree.Pos) (_ string, ok bool) {
	if r.full() {
		return "", false
	}
	text, errs := r.expandText(text, at)
	for _, err := range errs {
		if !errors.Is(err, errReported) {
			r.errorf(at, "", "%v", err)
		}
	}
	r.incomplete = r.incomplete || len(errs) > 0
	return text, len(errs) == 0
}

var nearMissMessage = checks.Named(checks.VariableTypo, "has what looks like a variable but is kept as text; write $(vars.NAME) or $(service.name)")

func (r *resolver) looksLikeVariable(text string) bool {
	return hasNearMiss(text) && !slices.Contains(r.ignoredChecks, checks.VariableTypo)
}

// repeatable are the keyed lists in which one identity may well come twice: a
// port published twice, or two conditions on one container.
var repeatable = []*tree.Type{tree.Container.At("portMappings"), tree.Container.At("dependsOn")}

// checkRepeats keys the items of a list, and leaves each name of a map once,
// with its last value. A name with two values goes to conflict.
func (r *report) checkRepeats(n *tree.Node, conflict func(at tree.Pos, path, format string, args ...any)) {
	n.Rekey()
	if len(n.Items) < 2 {
		return
	}
	if n.Type.Pair != nil {
		first := make(map[string]*tree.Node, len(n.Items))
		n.DeleteFunc(func(c *tree.Node) bool {
			earlier := first[c.Key]
			if earlier == nil {
				first[c.Key] = c
			} else if earlier.Text != c.Text {
				conflict(c.Pos, c.Key, "has another value on line %d; keep one of the two", earlier.Pos.Line)
				*earlier = *c
			}
			return earlier != nil
		})
	}
	if n.Type.Key == nil || slices.Contains(repeatable, n.Type) {
		return
	}
	complain := r.warnf
	if n.Type == extrasType {
		complain = conflict
	}
	for _, item := range n.Items {
		if key := n.Type.Key(item); key != item.Key && key != "" {
			complain(item.Pos, key, "is in this list twice; keep one of the two, or rename it")
		}
	}
}
