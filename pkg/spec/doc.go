// Package spec turns YAML files into resolved services.
package spec
