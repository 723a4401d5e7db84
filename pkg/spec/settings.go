package spec

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ecsreconciler/ecsreconciler/internal/suggest"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/tree"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// newSettings returns a root that layers of spec.service can be merged into.
func newSettings() *tree.Node {
	root := &tree.Node{Type: tree.ServiceRoot}
	root.Ensure("service")
	return root
}

// defineSettings checks the merged settings, and gives them to s.
func (r *resolver) defineSettings(s *Service, service *tree.Node, layers []*tree.Node) {
	if r.doc.kind == kindTask { // which shares its templates with services
		for _, key := range []string{"service", "serviceMode", "create"} {
			if n := layers[len(layers)-1].Get("spec", key); n != nil {
				r.errorf(n.Pos, "spec."+key, "is only for kind: Service; remove it")
			}
		}
		return
	}
	s.ServiceMode = Mode(r.setting(layers, "serviceMode", string(s.Mode)))
	if s.Mode == Observe && s.ServiceMode == Enforce {
		r.warnf(last(layers, "serviceMode").Pos, "spec.serviceMode", "has no effect, since nothing is written in the mode observe; remove it")
		s.ServiceMode = Observe
	}
	s.Create = r.setting(layers, "create", "false") == "true"
	if launchType := service.Get("launchType"); launchType.Str() != "" && len(service.All("capacityProviderStrategy")) > 0 {
		r.errorf(launchType.Pos, "service.launchType", "ECS takes a launch type or a capacityProviderStrategy, and not both; delete one, or list a template's in spec.remove")
	}
	service.Walk(func(path tree.Path, n *tree.Node) { r.checkSetting("service."+path.String(), n) })
	if len(service.Items) > 0 {
		s.Settings = taskdef.Settings(tree.Pack(service))
	}
}

func (r *resolver) checkSetting(path string, n *tree.Node) {
	switch {
	case path == "service.gatewayConnectors", path == "service.monitoring":
		r.warnf(n.Pos, path, "is used only when the service is created, and its drift is not reported")
	case path == "service.serviceConnectConfiguration" && len(n.Items) > 0 && n.Str("enabled") == "" && !r.incomplete:
		r.errorf(n.Pos, path+".enabled", "is required, since Service Connect is turned off without it; set it")
	case n.Type.Enum != nil && n.Text != "" && !slices.Contains(n.Type.Enum, n.Text) && !r.isLookedUp(n):
		r.warnf(n.Pos, path, "ECS is not known to take %.80q; %s", n.Text, suggest.For(n.Text, n.Type.Enum))
	}
}

func (s *Service) writtenSettings() *tree.Node {
	if s.unresolved != nil {
		return tree.Unpack(tree.Packed(s.unresolved.settings), tree.Service)
	}
	return tree.Unpack(tree.Packed(s.Settings), tree.Service)
}

// CheckCreation returns why no service could be created with the spec's settings and a definition,
// which is s.Definition with the images that it would start from.
func (s *Service) CheckCreation(desired taskdef.Definition) []Problem {
	var r report
	root, service := tree.Unpack(tree.Packed(desired), tree.Root), s.writtenSettings()
	written := tree.Unpack(tree.Packed(s.written()), tree.Root)
	for _, c := range root.All("containers") {
		if c.Str("image") == "" {
			r.raise(s.position(cmp.Or(written.Get("containers", c.Key), written)), taskdef.ImagePath(c.Key).String(), "is required to create the service; set the image to start from", false)
		}
	}
	const subnets = "service.networkConfiguration.awsvpcConfiguration.subnets"
	network, _ := nearest(service, strings.TrimPrefix(subnets, "service."))
	switch awsvpc := root.Str("task", "networkMode") == "awsvpc"; {
	case awsvpc && (network.Key != "subnets" || len(network.Items) == 0):
		r.raise(s.position(network), subnets, "is required to create a service in the network mode awsvpc; list its subnets", false)
	case !awsvpc && network != service:
		r.raise(s.position(network), "service.networkConfiguration", "needs task.networkMode to be awsvpc; set that, or delete this", false)
	}
	return sorted(r.problems)
}

// creationWarnings is CheckCreation for a service that may exist already.
func (s *Service) creationWarnings() []Problem {
	if !s.Create || s.Invalid() {
		return nil
	}
	problems := s.CheckCreation(s.written())
	for i := range problems {
		problems[i].Warning = true
	}
	return problems
}
