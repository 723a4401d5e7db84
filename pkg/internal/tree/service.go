package tree

import (
	"reflect"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
)

// ServiceRoot is the schema of a service's settings. Its one child is Service, so their
// paths start with "service". It is never modified.
var (
	ServiceRoot = buildServiceSchema()
	Service     = ServiceRoot.Child("service")
)

// NotSettings are the fields of CreateService that say which service it is and what it runs.
var NotSettings = []string{"serviceName", "cluster", "taskDefinition", "tags", "clientToken"}

func buildServiceSchema() *Type {
	service := typeOf(reflect.TypeFor[ecs.CreateServiceInput]())
	service.Name = "service"
	service.setFields(slices.DeleteFunc(service.Fields, func(f *Type) bool { return slices.Contains(NotSettings, f.Name) }))
	service.At("placementStrategy").Ordered = true
	options := service.At("serviceConnectConfiguration.logConfiguration.secretOptions")
	options.Kind, options.Pair, options.Elem = Map, &[2]string{"name", "valueFrom"}, &Type{Kind: String}
	countEmptyLists(service)

	root := &Type{Kind: Object}
	root.setFields([]*Type{service})
	return root
}

// countEmptyLists is because UpdateService keeps what is left out, and [] is how a list is cleared.
func countEmptyLists(t *Type) {
	if t.EmptyCounts = t.Kind == List; t.Elem != nil {
		countEmptyLists(t.Elem)
	}
	for _, f := range t.Fields {
		countEmptyLists(f)
	}
}

// FromCreateInput returns the settings in a request, as a node of the type Service.
func FromCreateInput(in *ecs.CreateServiceInput) *Node { return fromSDK(Service, reflect.ValueOf(in)) }

// CreateInput returns the request that a node of the type Service stands for.
func (n *Node) CreateInput() *ecs.CreateServiceInput {
	in := new(ecs.CreateServiceInput)
	n.toSDK(reflect.ValueOf(in).Elem())
	return in
}

// UpdateInput is CreateInput for an update. It leaves out the fields that UpdateService lacks.
func (n *Node) UpdateInput() *ecs.UpdateServiceInput {
	in := new(ecs.UpdateServiceInput)
	for _, c := range n.Items {
		name := reflect.TypeFor[ecs.CreateServiceInput]().Field(c.Type.sdkIndex).Name
		if field := reflect.ValueOf(in).Elem().FieldByName(name); field.IsValid() {
			c.toSDK(field)
		}
	}
	return in
}
