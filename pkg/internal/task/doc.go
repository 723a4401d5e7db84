// Package task keeps the family of a Task up to date with its spec and with the images of the services
// that it follows, and points its schedules at the latest revision.
//
// The family's latest ACTIVE revision is the live one, so registering is deploying. Nothing is ever
// deregistered, since a schedule that we do not know of may be pinned to any revision.
//
// rules.go is the decision, which does no I/O, and pass.go supplies its facts and makes its writes.
package task
