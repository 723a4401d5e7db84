// Package examples is a config repository in small: see README.md. This file is
// no part of one. It lets the demo carry the specs inside the binary.
package examples

import "embed"

// FS holds the folder "specs".
//
//go:embed specs
var FS embed.FS
