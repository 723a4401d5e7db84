// Package compat holds the code to what has been released: the Go API of pkg/,
// and the meaning of spec files. It has only tests. The configuration file is
// pinned by TestEverySettingInEveryPlace, in internal/config.
//
// If a test fails, so would a user's program or files after an upgrade. Change
// the code, and not the test or its testdata. A later release adds to them.
package compat
