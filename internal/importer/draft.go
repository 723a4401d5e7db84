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

// A draft is the parts of a subject's spec.
type draft struct {
	subject
	task, base *yaml.Node
	extras     []extra
	templates  []string
	// undeclared are the keys of the tags that were left out as a deployer's.
	undeclared []string
}

// An extra is a container beside the base.
type extra struct {
	image taskdef.Image
	node  *yaml.Node
}

// newDraft starts from the canonical form, which is sorted and restates no
// default. In the zero Scope it keeps names and ARNs as they were written.
func newDraft(s subject) (*draft, error) {
	task, err := fromDefinition(taskdef.Normalize(s.definition, taskdef.Scope{}).Definition())
	if err != nil {
		return nil, fmt.Errorf("cannot express %s as YAML: %w", s.key.Name, err)
	}
	d := &draft{subject: s, task: task}
	d.splitContainers(take(task, "containerDefinitions"))
	d.declareTags()
	// A live service supplies its own family, unless it is deployed from what
	// render prints. That is also all that a file can be held to.
	if s.definition.Family() == s.key.Name || s.service != nil && s.service.Controller == "ECS" {
		take(task, "family")
	}
	for _, size := range []*yaml.Node{get(task, "cpu"), get(task, "memory")} {
		if size != nil && digits.MatchString(size.Value) {
			*size = *literal(size.Value)
		}
	}
	return d, nil
}

var digits = regexp.MustCompile(`^[1-9]\d{0,8}$`)

func (d *draft) splitContainers(containers *yaml.Node) {
	images := map[string]taskdef.Image{} // by name as it is written
	for _, image := range d.definition.Images() {
		images[spec.Escape(image.Container)] = image
	}
	base := images[spec.Escape(baseOf(d.subject))]
	for _, c := range containers.Content {
		image := images[valueAt(c, "name")]
		byCI := registry(image.Ref) == registry(base.Ref)
		if byCI && d.service != nil {
			take(c, "image")
		}
		if image == base && d.base == nil {
			if d.base = c; image.Container == d.key.Name {
				take(c, "name")
			}
			continue
		}
		if byCI {
			put(c, "imageOwner", text("ci"))
		}
		d.extras = append(d.extras, extra{image, c})
	}
}

// baseOf returns the name of the base container: the load-balanced one, else
// the one named like the service, else the first essential one that is no log
// router. Each test also chooses among those that pass the one before.
func baseOf(s subject) string {
	balanced := func(c types.ContainerDefinition) bool {
		return s.service != nil && slices.ContainsFunc(s.service.References, func(r reconcile.Reference) bool {
			return r.By == "load balancer" && r.Container == aws.ToString(c.Name)
		})
	}
	named := func(c types.ContainerDefinition) bool { return aws.ToString(c.Name) == s.key.Name }
	noRouter := func(c types.ContainerDefinition) bool { return c.FirelensConfiguration == nil }
	essential := func(c types.ContainerDefinition) bool { return c.Essential == nil || *c.Essential }

	candidates := s.definition.Input().ContainerDefinitions
	for _, test := range []func(types.ContainerDefinition) bool{balanced, named, noRouter, essential} {
		if slices.ContainsFunc(candidates, test) {
			candidates = slices.DeleteFunc(candidates, func(c types.ContainerDefinition) bool { return !test(c) })
		}
	}
	if len(candidates) == 0 {
		return ""
	}
	return aws.ToString(candidates[0].Name)
}

// registry returns the host of an image, as Docker reads it.
func registry(image string) string {
	host, _, nested := strings.Cut(strings.ToLower(image), "/")
	if !nested || !strings.ContainsAny(host, ".:") && host != "localhost" || strings.HasSuffix(host, ".docker.io") {
		return "docker.io"
	}
	return host
}

// declareTags adds the tags that are a team's to keep. A declared tag is
// enforced, so a deployer's would be stamped on every later revision. A file's
// all stay, since there is no live revision to carry them.
func (d *draft) declareTags() {
	tags := mapping()
	for _, key := range slices.Sorted(maps.Keys(d.tags)) {
		switch value := d.tags[key]; {
		case strings.HasPrefix(key, reconcile.TagPrefix), strings.HasPrefix(strings.ToLower(key), "aws:"):
		case d.service != nil && (perDeploy(key, value) || namesImage(value, d.definition.Images())):
			d.undeclared = append(d.undeclared, key)
		default:
			tags.Content = append(tags.Content, text(key), text(spec.Escape(value)))
		}
	}
	put(d.task, "tags", tags)
}

var (
	wordBreak = regexp.MustCompile(`([a-z\d])([A-Z])`)
	deployKey = regexp.MustCompile(`(^|[^a-z])(commit|sha|hash|digest|rev|revision|ref|branch|version|release|build|run|job|` +
		`image|deploy|deployed|deployer|deployment|actor|date|time|timestamp|updated|modified)([^a-z]|$)`)
	// deployValue finds a commit, a date, a version or an epoch time.
	deployValue = regexp.MustCompile(`\b(\d+[a-f]|[a-f]+\d)[\da-f]{5,}\b|\d{4}-\d\d-\d\d|\d+\.\d+\.\d+|^1\d{9}(\d{3})?$`)
)

// perDeploy reports whether a tag looks as if it describes one deploy.
func perDeploy(key, value string) bool {
	return deployKey.MatchString(strings.ToLower(wordBreak.ReplaceAllString(key, "$1 $2"))) || deployValue.MatchString(value)
}

// namesImage reports whether value holds the tag of one of images. Tags such as
// "1" and "prod" turn up by chance, and do not count.
func namesImage(value string, images []taskdef.Image) bool {
	return slices.ContainsFunc(images, func(image taskdef.Image) bool {
		tag, _, _ := strings.Cut(strings.TrimPrefix(image.Ref, image.Repository()+":"), "@")
		return len(tag) >= 5 && strings.ContainsAny(tag, "0123456789") && strings.Contains(value, tag)
	})
}

// document returns the Service.
func (d *draft) document() *yaml.Node {
	body, templates, extras := mapping(), sequence(), sequence()
	for _, name := range d.templates {
		templates.Content = append(templates.Content, text(name))
	}
	for _, e := range d.extras {
		extras.Content = append(extras.Content, e.node)
	}
	if d.key.Target != spec.DefaultTarget {
		put(body, "target", text(d.key.Target))
	}
	put(body, "cluster", text(d.key.Cluster))
	put(body, "templates", templates)
	put(body, "task", d.task)
	put(body, "container", d.base)
	put(body, "extraContainers", extras)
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
