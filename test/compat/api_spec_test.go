package compat

// The API of pkg/spec as it was released. api_test.go says how to read it.

import (
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

var (
	_ func(string) string                                  = spec.Escape
	_ func(...spec.File) *spec.Set                         = spec.Load
	_ func(spec.File) (taskdef.Definition, []spec.Problem) = spec.ReadDefinition
	_ func() []byte                                        = spec.Schema
)

func _(v spec.File) {
	is[*string](&v.Name)
	is[*[]byte](&v.Data)
	is[*error](&v.Err)
}

func _(v spec.Key) {
	isComparable(v)
	is[*string](&v.Target)
	is[*string](&v.Cluster)
	is[*string](&v.Name)
	// Programs convert it, so it may gain no field.
	_ = struct {
		Target  string
		Cluster string
		Name    string
	}(v)
	is[func(spec.Key) string](spec.Key.String)
	is[func(spec.Key, spec.Key) int](spec.Key.Compare)
}

func _() {
	_ = spec.Loader{}
	is[func(*spec.Loader, []spec.File) *spec.Set]((*spec.Loader).Load)
}

func _(v spec.Mode) {
	isComparable(v)
	isString(v)
}

func _(v spec.Origin) {
	isComparable(v)
	is[*string](&v.Path)
	is[*string](&v.Value)
	is[*spec.Position](&v.Position)
	is[*string](&v.Template)
}

func _(v spec.Position) {
	isComparable(v)
	is[*string](&v.File)
	is[*int](&v.Line)
	is[*int](&v.Column)
	is[func(spec.Position) string](spec.Position.String)
}

func _(v spec.Problem) {
	isComparable(v)
	is[*spec.Position](&v.Position)
	is[*string](&v.Path)
	is[*string](&v.Message)
	is[*bool](&v.Warning)
	is[func(spec.Problem) bool](spec.Problem.IsError)
	is[func(spec.Problem) string](spec.Problem.String)
}

func _(v spec.Service) {
	is[*spec.Key](&v.Key)
	is[*map[string]string](&v.Labels)
	is[*spec.Mode](&v.Mode)
	is[*spec.Position](&v.Position)
	is[*taskdef.Definition](&v.Definition)
	is[*[]taskdef.Path](&v.External)
	is[*[]string](&v.CIOwned)
	is[*[]spec.Problem](&v.Problems)
	is[func(*spec.Service) []spec.Origin]((*spec.Service).Explain)
	is[func(*spec.Service) []spec.Problem]((*spec.Service).CheckOffline)
	is[func(*spec.Service) bool]((*spec.Service).Invalid)
	is[func(*spec.Service, taskdef.Definition, taskdef.Definition) []spec.Problem]((*spec.Service).Check)
}

func _(v spec.Set) {
	is[*[]*spec.Service](&v.Services)
	is[*[]spec.Problem](&v.Problems)
}
