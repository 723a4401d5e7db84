package tree

import "github.com/ecsreconciler/ecsreconciler/internal/yamldoc"

// Suggest returns the remedy for a word that is not among the known ones: the
// nearest of them, or else the choices.
func Suggest(word string, known []string) string { return yamldoc.Suggest(word, known) }
