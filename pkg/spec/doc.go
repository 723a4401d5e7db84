// Package spec turns YAML files into resolved services. It does no I/O.
//
// Each file is decoded once, against the types of the ECS API. A service is
// then resolved from its layers, which are its templates and its own document:
// in each layer variables are expanded, and what the layer removes is taken
// from those before it, and the rest is merged on top.
//
// A fault never hides a service or another fault. It makes the services that it
// touches invalid, and is reported with its file, line, column and remedy.
package spec
