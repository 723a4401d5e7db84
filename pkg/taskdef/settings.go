package taskdef

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"reflect"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/tree"
)

// Settings are a service's own: the fields of CreateService but the names, the task definition,
// the tags and the token. The zero value has none. Their paths start with "service.".
type Settings tree.Packed

// SettingsOf returns the settings that a service has. Those that a rollback restores are
// its PRIMARY deployment's, since the service's own copies need not go back.
func SettingsOf(s *types.Service) Settings {
	in := ecs.CreateServiceInput{DesiredCount: &s.DesiredCount, Role: s.RoleArn}
	from := reflect.ValueOf(s).Elem()
	for _, field := range sharedWithService {
		reflect.ValueOf(&in).Elem().Field(field[0]).Set(from.Field(field[1]))
	}
	if i := slices.IndexFunc(s.Deployments, func(d types.Deployment) bool { return aws.ToString(d.Status) == "PRIMARY" }); i >= 0 {
		d := &s.Deployments[i]
		in.ServiceConnectConfiguration, in.VolumeConfigurations, in.VpcLatticeConfigurations = d.ServiceConnectConfiguration, d.VolumeConfigurations, d.VpcLatticeConfigurations
		in.NetworkConfiguration = cmp.Or(d.NetworkConfiguration, in.NetworkConfiguration)
		if d.LaunchType != "" || len(d.CapacityProviderStrategy) > 0 {
			in.LaunchType, in.CapacityProviderStrategy = d.LaunchType, d.CapacityProviderStrategy
		}
		if aws.ToString(in.PlatformVersion) != latestPlatform { // which the deployment has resolved
			in.PlatformVersion = cmp.Or(d.PlatformVersion, in.PlatformVersion)
		}
	}
	return packSettings(tree.FromCreateInput(&in))
}

// sharedWithService has the indexes of the fields that a request and a description have alike.
var sharedWithService = func() (indexes [][2]int) {
	for to := range reflect.TypeFor[ecs.CreateServiceInput]().Fields() {
		if from, ok := reflect.TypeFor[types.Service]().FieldByName(to.Name); ok && from.Type == to.Type && tree.Service.Child(to.Name) != nil {
			indexes = append(indexes, [2]int{to.Index[0], from.Index[0]})
		}
	}
	return indexes
}()

func packSettings(service *tree.Node) Settings {
	if len(service.All()) == 0 {
		return Settings{}
	}
	return Settings(tree.Pack(service))
}

func (s Settings) unpack() *tree.Node { return tree.Unpack(tree.Packed(s), tree.Service) }

// IsZero reports whether there is no setting.
func (s Settings) IsZero() bool { return s == Settings{} }

// MarshalJSON returns the settings as CreateService spells them.
func (s Settings) MarshalJSON() ([]byte, error) { return s.request().AppendJSON(nil), nil }

// request returns s with what the SDK requires.
func (s Settings) request() *tree.Node {
	service := s.unpack()
	if alarms := service.Get("deploymentConfiguration", "alarms"); alarms != nil {
		alarms.Ensure("alarmNames")
	}
	return service
}

// CreateInput returns s as a request for the SDK, which lacks the names and the task definition.
func (s Settings) CreateInput() *ecs.CreateServiceInput {
	service := s.request()
	dropOtherStrategies(service.Get("deploymentConfiguration"))
	in := service.CreateInput()
	if in.SchedulingStrategy == types.SchedulingStrategyDaemon {
		in.DesiredCount = nil // ECS refuses one, and a template may have it
	} else if in.DesiredCount == nil {
		in.DesiredCount = new(int32(1)) // ECS has no default
	}
	return in
}

// UpdateInput is CreateInput for an update. ECS takes a capacity provider strategy only
// together with a forced deployment.
func (s Settings) UpdateInput() *ecs.UpdateServiceInput {
	in := s.request().UpdateInput()
	in.ForceNewDeployment = in.CapacityProviderStrategy != nil
	return in
}

// Diff returns what differs in meaning between live settings and s, in what s declares.
func (s Settings) Diff(live Settings) []Change {
	if s.IsZero() {
		return nil
	}
	return diff("service", normalizeSettings(live.unpack()), normalizeSettings(s.over(live)))
}

// Changes returns a change that adds each value of s.
func (s Settings) Changes() []Change { return diffChildren("service", nil, s.unpack()) }

// Update returns what to send to give a service the settings of s at some paths. Each field
// is completed from the live one, since ECS may replace it whole.
func (s Settings) Update(live Settings, paths []string) Settings {
	return packSettings(onlyFields(s.Only(paths).over(live), paths))
}

// Undo returns what to send to give a service back the settings s at some paths, absence included.
func (s Settings) Undo(paths []string) Settings {
	service := s.unpack()
	for _, f := range tree.Service.Fields {
		if f.Kind == tree.List {
			service.Ensure(f.Name)
		}
	}
	if service.Get("serviceConnectConfiguration") == nil {
		service.Ensure("serviceConnectConfiguration").Ensure("enabled").Text = "false"
	}
	return packSettings(onlyFields(service, paths))
}

// onlyFields removes the fields of a service that none of the paths is in.
func onlyFields(service *tree.Node, paths []string) *tree.Node {
	service.DeleteFunc(func(field *tree.Node) bool {
		return !slices.ContainsFunc(paths, func(path string) bool { return isUnder(path, "service."+field.Key) })
	})
	return service
}

// Only returns the settings of s that some paths are in, or that are under one of them.
func (s Settings) Only(paths []string) Settings {
	service := s.unpack()
	for _, info := range settingsTable {
		if !slices.ContainsFunc(paths, func(path string) bool { return isUnder(path, info.Path) || isUnder(info.Path, path) }) {
			service.Remove(strings.Split(info.Path, ".")[1:])
		}
	}
	dropEmptyObjects(service)
	return packSettings(service)
}

// Hash returns 10 hexadecimal digits that identify the meaning of s.
func (s Settings) Hash() string {
	service := s.unpack()
	canonicalSettings(service)
	sum := sha256.Sum256(service.AppendJSON(nil))
	return hex.EncodeToString(sum[:5])
}

// over returns live settings with those of s in their place.
func (s Settings) over(live Settings) *tree.Node {
	service, declared := live.unpack(), s.unpack()
	dropEmptyObjects(declared)
	for _, field := range declared.Items {
		if slices.Contains(ownedKeyByKey, field.Key) {
			overlayKeys(service.Ensure(field.Key), field)
			continue
		}
		for _, r := range liveSettingRules {
			if r.field == field.Key {
				r.apply(field, service)
			}
		}
		*service.Ensure(field.Key) = *field
	}
	dropOtherStrategies(service.Get("deploymentConfiguration"))
	return service
}

// ownedKeyByKey are the fields in which what is not declared keeps its live value.
var ownedKeyByKey = []string{"deploymentConfiguration", "networkConfiguration"}

func overlayKeys(live, declared *tree.Node) {
	if declared.Type.Kind != tree.Object {
		*live = *declared
		return
	}
	for _, c := range declared.Items {
		overlayKeys(live.Ensure(c.Key), c)
	}
}

// dropEmptyObjects removes the objects and the text that declare nothing.
func dropEmptyObjects(n *tree.Node) {
	for _, c := range n.Items {
		dropEmptyObjects(c)
	}
	if n.Type.Kind == tree.Object {
		n.DeleteFunc(func(c *tree.Node) bool { return c.Type.Kind != tree.List && len(c.Items) == 0 && c.Text == "" })
	}
}

// dropOtherStrategies is because ECS refuses one strategy's configuration under another.
func dropOtherStrategies(configuration *tree.Node) {
	for strategy, key := range map[string]string{"LINEAR": "linearConfiguration", "CANARY": "canaryConfiguration"} {
		if configuration != nil && configuration.Str("strategy") != strategy {
			configuration.Remove(tree.Path{key})
		}
	}
}

func isUnder(path, above string) bool {
	rest, ok := strings.CutPrefix(path, above)
	return ok && (rest == "" || rest[0] == '.')
}
