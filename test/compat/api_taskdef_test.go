package compat

// The API of pkg/taskdef as it was released. api_test.go says how to read it.

import (
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

var (
	_ func(taskdef.Canonical, taskdef.Canonical) []taskdef.Change = taskdef.Diff
	_ func(*types.TaskDefinition) taskdef.Definition              = taskdef.FromRevision
	_ func(string) taskdef.Path                                   = taskdef.ImagePath
	_ func(*ecs.RegisterTaskDefinitionInput) taskdef.Definition   = taskdef.New
	_ func(taskdef.Definition, taskdef.Scope) taskdef.Canonical   = taskdef.Normalize
	_ func(string) (taskdef.Path, error)                          = taskdef.ParsePath
	_ func(string) taskdef.Scope                                  = taskdef.ScopeOf
	_ func(taskdef.Definition) []taskdef.Problem                  = taskdef.Validate
)

func _(v taskdef.Canonical) {
	isComparable(v)
	_ = taskdef.Canonical{}
	is[func(taskdef.Canonical) string](taskdef.Canonical.Hash)
	is[func(taskdef.Canonical) taskdef.Definition](taskdef.Canonical.Definition)
	is[func(taskdef.Canonical, []taskdef.Path) taskdef.Canonical](taskdef.Canonical.Without)
}

func _(v taskdef.Change) {
	is[*string](&v.Path)
	is[*taskdef.Op](&v.Op)
	is[*string](&v.Live)
	is[*string](&v.Desired)
	is[*[]taskdef.Change](&v.Fields)
}

func _(v taskdef.Definition) {
	isComparable(v)
	_ = taskdef.Definition{}
	is[func(taskdef.Definition) *ecs.RegisterTaskDefinitionInput](taskdef.Definition.Input)
	is[func(taskdef.Definition) ([]byte, error)](taskdef.Definition.MarshalJSON)
	is[func(taskdef.Definition) []taskdef.Image](taskdef.Definition.Images)
	is[func(taskdef.Definition) map[string]string](taskdef.Definition.Tags)
	is[func(taskdef.Definition) string](taskdef.Definition.Family)
	is[func(taskdef.Definition, string) taskdef.Definition](taskdef.Definition.WithFamily)
	is[func(taskdef.Definition, taskdef.Definition, []taskdef.Path, taskdef.Scope) taskdef.Definition](taskdef.Definition.Adopt)
	is[func(taskdef.Definition, taskdef.Image) (taskdef.Definition, bool)](taskdef.Definition.WithImage)
}

func _(v taskdef.Image) {
	isComparable(v)
	is[*string](&v.Container)
	is[*string](&v.Ref)
	is[func(taskdef.Image) string](taskdef.Image.Repository)
}

func _(v taskdef.Op) {
	isComparable(v)
	isString(v)
}

func _() {
	_ = taskdef.Path{}
	is[func(taskdef.Path) string](taskdef.Path.String)
}

func _(v taskdef.Problem) {
	isComparable(v)
	is[*string](&v.Path)
	is[*string](&v.Message)
	is[*bool](&v.Refused)
}

func _(v taskdef.Scope) {
	isComparable(v)
	is[*string](&v.Partition)
	is[*string](&v.Region)
	is[*string](&v.Account)
}
