package yamldoc

import "github.com/ecsreconciler/ecsreconciler/internal/suggest"

// Suggest is [suggest.For] for pkg/, since yamldoc is the one package under
// internal/ that pkg/ imports. All other code calls suggest.For.
func Suggest(word string, known []string) string { return suggest.For(word, known) }
