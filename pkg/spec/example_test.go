package spec_test

import (
	"fmt"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

func ExampleLoad() {
	set := spec.Load(spec.File{Name: "shop.yaml", Data: []byte(`apiVersion: ecsreconciler/v1
kind: Template
metadata: {name: small}
spec:
  cluster: shop
  container:
    memory: 512
    environment: {SERVICE: $(service.name)}
---
apiVersion: ecsreconciler/v1
kind: Service
metadata: {name: cart}
spec:
  templates: [small]
---
apiVersion: ecsreconciler/v1
kind: Service
metadata: {name: checkout}
spec:
  templates: [small]
  container: {memroy: 1024}
`)})
	for _, s := range set.Services {
		if s.Invalid() {
			fmt.Println(s.Key, s.Problems)
			continue
		}
		request, _ := s.Definition.MarshalJSON()
		fmt.Println(s.Key, string(request))
	}
	// Output:
	// default/shop/cart {"containerDefinitions":[{"name":"cart","memory":512,"environment":[{"name":"SERVICE","value":"cart"}]}]}
	// default/shop/checkout [shop.yaml:21:15: containers.checkout.memroy: unknown field; did you mean "memory"?]
}
