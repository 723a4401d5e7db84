package suggest_test

import (
	"testing"

	"github.com/ecsreconciler/ecsreconciler/internal/suggest"
)

func TestFor(t *testing.T) {
	known := []string{"cluster", "container", "mode"}
	for word, want := range map[string]string{
		"clsuter": `did you mean "cluster"?`,
		"MODE":    `did you mean "mode"?`,
		"replica": "use one of cluster, container, mode",
	} {
		if got := suggest.For(word, known); got != want {
			t.Errorf("%s: got %q, want %q", word, got, want)
		}
	}
}
