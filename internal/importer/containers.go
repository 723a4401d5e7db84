package importer

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// Well-known images that run beside an application, by their repository.
var (
	proxyImage = regexp.MustCompile(`(^|[/_-])(nginx|openresty|envoy|haproxy|traefik|caddy|httpd|varnish|oauth2-proxy|reverse-proxy)` +
		`(-unprivileged|-proxy|-sidecar)?$`)
	supportImage = regexp.MustCompile(`(^|[/_-])(datadog/agent|datadog-agent|cloudwatch-agent|ssm-agent|xray-daemon|otel-collector|` +
		`opentelemetry-collector(-contrib)?|fluent-?bit|fluentd|nri-ecs|\w+[_-]exporter|redis|valkey|memcached|pgbouncer|cloudflared|busybox)$`)
	// stockProxy is where the makers of proxies publish them.
	stockProxy = regexp.MustCompile(`^(docker\.io/)?([^/]+$|(library|nginx|nginxinc|openresty|envoyproxy|haproxytech|bitnami)/)|^public\.ecr\.aws/|^quay\.io/oauth2-proxy/`)
)

func repositoryOf(c types.ContainerDefinition) string {
	return taskdef.Image{Ref: aws.ToString(c.Image)}.Repository()
}

func isProxy(c types.ContainerDefinition) bool {
	name := aws.ToString(c.Name)
	return proxyImage.MatchString(repositoryOf(c)) || proxyImage.MatchString(name) || name == "proxy"
}

func isSupport(c types.ContainerDefinition) bool {
	return c.FirelensConfiguration != nil || supportImage.MatchString(repositoryOf(c))
}

func isEssential(c types.ContainerDefinition) bool { return c.Essential == nil || *c.Essential }

func (s subject) isLoadBalanced(c types.ContainerDefinition) bool {
	return s.service != nil && slices.ContainsFunc(s.service.References, func(r reconcile.Reference) bool {
		return r.By == "load balancer" && r.Container == aws.ToString(c.Name)
	})
}

// baseOf returns the name of the base container, which is the application's.
// Each test chooses among those that pass the one before, unless none would be left.
func baseOf(s subject, candidates []types.ContainerDefinition) string {
	type container = types.ContainerDefinition
	// A proxy with no application behind it, such as nginx serving files, is the
	// application. A public image is not the application behind a private one.
	inFront := func(proxy container) bool {
		return isProxy(proxy) && slices.ContainsFunc(candidates, func(c container) bool {
			return isEssential(c) && !isProxy(c) && !isSupport(c) && (inECR(repositoryOf(c)) || !inECR(repositoryOf(proxy)) || repositoryOf(c) == "")
		})
	}
	tests := []func(container) bool{
		func(c container) bool { return !inFront(c) },
		s.isLoadBalanced,
		func(c container) bool { return aws.ToString(c.Name) == s.key.Name },
		func(c container) bool { return c.FirelensConfiguration == nil },
		isEssential,
		func(c container) bool { return !isSupport(c) },
		func(c container) bool { return aws.ToString(c.Image) == "" }, // left for CI to fill in
	}
	for _, test := range tests {
		if passed := slices.DeleteFunc(slices.Clone(candidates), func(c container) bool { return !test(c) }); len(passed) > 0 {
			candidates = passed
		}
	}
	if len(candidates) == 0 {
		return ""
	}
	return aws.ToString(candidates[0].Name)
}

// deployedByCI guesses whether CI deploys an image along with the base
// container's. In doubt it says yes, since git would undo CI's deploys.
func deployedByCI(image, base taskdef.Image) bool {
	repository := image.Repository()
	switch {
	case image.Ref == "", repository == base.Repository():
		return true
	case base.Ref == "", registry(image.Ref) != registry(base.Ref):
		return false
	case proxyImage.MatchString(repository), supportImage.MatchString(repository):
		// A team's own build of one is tagged like the application. A copy keeps its version.
		return commitID.MatchString(tagOf(image)) || tagOf(image) == tagOf(base) && path.Dir(repository) == path.Dir(base.Repository())
	default:
		return true
	}
}

var commitID = regexp.MustCompile(`[\da-f]{7}`)

func tagOf(image taskdef.Image) string {
	tag, _, _ := strings.Cut(strings.TrimPrefix(image.Ref, image.Repository()), "@")
	return strings.TrimPrefix(tag, ":")
}

func inECR(image string) bool { return strings.Contains(registry(image), ".dkr.ecr.") }

// publisherOf returns who can push an image: its registry, and in one that anyone
// may use, the account too. It is "" for Docker's official images.
func publisherOf(image string) string {
	host := registry(image)
	if !slices.Contains([]string{"docker.io", "ghcr.io", "quay.io", "gcr.io", "public.ecr.aws", "registry.gitlab.com"}, host) {
		return host
	}
	account, _, nested := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(image, "index."), host+"/"), "/")
	if !nested || account == "library" {
		return ""
	}
	return host + "/" + account
}

// registry returns the host of an image, as Docker reads it.
func registry(image string) string {
	host, _, nested := strings.Cut(strings.ToLower(image), "/")
	if !nested || !strings.ContainsAny(host, ".:") && host != "localhost" || strings.HasSuffix(host, ".docker.io") {
		return "docker.io"
	}
	return host
}
