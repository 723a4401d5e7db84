package importer

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"gopkg.in/yaml.v3"

	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// A draft is a subject's spec in the making.
type draft struct {
	subject
	// fields are all that the spec must say, in order, and byKey finds them.
	fields []field
	byKey  map[string]field

	base   taskdef.Image
	extras []taskdef.Image
	// undeclared are the keys of the tags that were left out as a deployer's.
	undeclared []string

	templates []string
	// inherited has the keys of the fields that the templates give, and vars their variables.
	inherited map[string]bool
	vars      map[string]string
}

// newDraft starts from the canonical form, which is sorted and restates no
// default. In the zero Scope it keeps names and ARNs as they were written.
func newDraft(s subject, external []taskdef.Path, withSettings bool) (*draft, error) {
	owned := taskdef.Normalize(s.definition, taskdef.Scope{}).Without(external).Definition()
	task, err := fromRequest(owned)
	if err != nil {
		return nil, fmt.Errorf("cannot express %s as YAML: %w", s.key.Name, err)
	}
	containers := take(task, "containerDefinitions")
	if containers == nil || len(containers.Content) == 0 {
		return nil, fmt.Errorf("--external leaves %s no container; name only what another tool writes", s.key.Name)
	}
	if s.definition.Family() == s.key.Name {
		take(task, "family")
	}
	for _, size := range []*yaml.Node{get(task, "cpu"), get(task, "memory")} {
		if size != nil && digits.MatchString(size.Value) {
			*size = *literal(size.Value)
		}
	}
	d := &draft{subject: s, byKey: map[string]field{}, inherited: map[string]bool{}, vars: map[string]string{}}
	put(task, "tags", d.declaredTags(external))
	body := d.splitContainers(containers)
	put(body, "task", task)
	if withSettings && s.service != nil {
		settings, err := fromRequest(s.service.Settings.Shortest())
		if err != nil {
			return nil, fmt.Errorf("cannot express the settings of %s as YAML: %w", s.key.Name, err)
		}
		put(body, "service", settings)
	}
	put(body, "externalFields", d.externalFields(external))
	d.fields = fieldsOf(body)
	for _, f := range d.fields {
		d.byKey[f.key()] = f
	}
	return d, nil
}

var digits = regexp.MustCompile(`^[1-9]\d{0,8}$`)

// splitContainers returns a spec's container and extraContainers.
func (d *draft) splitContainers(containers *yaml.Node) *yaml.Node {
	images := map[string]taskdef.Image{} // by name as it is written
	for _, image := range d.definition.Images() {
		images[spec.Escape(image.Container)] = image
	}
	candidates := slices.DeleteFunc(d.definition.Input().ContainerDefinitions, func(c types.ContainerDefinition) bool {
		return !slices.ContainsFunc(containers.Content, func(n *yaml.Node) bool { return valueAt(n, "name") == spec.Escape(aws.ToString(c.Name)) })
	})
	d.base = images[spec.Escape(baseOf(d.subject, candidates))]

	body, extras := mapping(), sequence()
	for _, c := range containers.Content {
		image := images[valueAt(c, "name")]
		byCI := deployedByCI(image, d.base)
		if byCI && !d.isFromFile() {
			take(c, "image")
		}
		if image == d.base && get(body, "container") == nil {
			if image.Container == d.key.Name {
				take(c, "name")
			}
			put(body, "container", c)
			continue
		}
		if byCI || get(c, "image") == nil {
			put(c, "imageOwner", text("ci"))
		}
		d.extras, extras.Content = append(d.extras, image), append(extras.Content, c)
	}
	put(body, "extraContainers", extras)
	return body
}

// declaredTags returns the tags that are a team's to keep. A declared tag is
// enforced, so a deployer's would be stamped on every later revision. A file's
// all stay, since there is no live revision to carry them.
func (d *draft) declaredTags(external []taskdef.Path) *yaml.Node {
	tags := mapping()
	for _, key := range slices.Sorted(maps.Keys(d.tags)) {
		isExternal := func(p taskdef.Path) bool {
			return p.String() == "task.tags" || matchesKey(p.String(), "task.tags."+key)
		}
		switch value := d.tags[key]; {
		case strings.HasPrefix(key, reconcile.TagPrefix), strings.HasPrefix(strings.ToLower(key), "aws:"), slices.ContainsFunc(external, isExternal):
		case !d.isFromFile() && (isDeployTag(key, value) || holdsImageTag(value, d.definition.Images())):
			d.undeclared = append(d.undeclared, key)
		default:
			tags.Content = append(tags.Content, text(key), text(spec.Escape(value)))
		}
	}
	return tags
}

// matchesKey reports whether key is pattern, or starts as one that ends in * does.
func matchesKey(pattern, key string) bool {
	prefix, open := strings.CutSuffix(pattern, "*")
	return key == pattern || open && strings.HasPrefix(key, prefix)
}

// externalFields leaves out the paths into a container that the service lacks.
func (d *draft) externalFields(external []taskdef.Path) *yaml.Node {
	list := sequence()
	for _, path := range external {
		keys := strings.SplitN(path.String(), ".", 3)
		if len(keys) < 3 || keys[0] != "containers" ||
			slices.ContainsFunc(d.definition.Images(), func(i taskdef.Image) bool { return matchesKey(keys[1], i.Container) }) {
			list.Content = append(list.Content, text(spec.Escape(path.String())))
		}
	}
	return list
}

// own returns the fields that no template gives.
func (d *draft) own() []field {
	return slices.DeleteFunc(slices.Clone(d.fields), func(f field) bool { return d.inherited[f.key()] })
}

// document returns the Service or the Task.
func (d *draft) document() *yaml.Node {
	body, templates := bodyOf(d.own()), sequence()
	templates.Style = yaml.FlowStyle
	for _, name := range d.templates {
		templates.Content = append(templates.Content, text(name))
	}
	if d.key.Target != spec.DefaultTarget {
		put(body, "target", text(d.key.Target))
	}
	put(body, "cluster", text(d.key.Cluster))
	put(body, "templates", templates)
	if d.task != nil {
		return d.taskDocument(body)
	}
	if d.service != nil && get(body, "container") != nil {
		body.Content[index(body, "container")].LineComment = "no image: CI deploys it"
	}
	return document("Service", d.key.Name, body)
}

func document(kind, name string, body *yaml.Node) *yaml.Node {
	return mapping(
		text("apiVersion"), text("ecsreconciler/v1"),
		text("kind"), text(kind),
		text("metadata"), mapping(text("name"), text(name)),
		text("spec"), body,
	)
}
