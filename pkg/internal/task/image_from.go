package task

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/pausetag"
	"github.com/ecsreconciler/ecsreconciler/internal/suggest"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/budget"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// maxStaleness is how long ECS may go on describing a service without a deployment that it has shown before.
const maxStaleness = 5 * time.Minute

// A followedImage is what ECS says about one imageFrom.
type followedImage struct {
	spec.ImageFrom
	// completed is the service's last completed deployment, and available the images of that.
	// Both are zero if it lists none.
	completed ecsapi.Deployment
	available []taskdef.Image
}

// ref returns "" if the image is not known.
func (f followedImage) ref() string { return imageOf(f.available, f.ServiceContainer) }

func imageOf(images []taskdef.Image, container string) string {
	if i := slices.IndexFunc(images, func(i taskdef.Image) bool { return i.Container == container }); i >= 0 {
		return images[i].Ref
	}
	return ""
}

func (p *pass) readImages(ctx context.Context) error {
	p.images = nil
	for _, from := range p.Spec.Task.ImagesFrom {
		image := followedImage{ImageFrom: from}
		if service, ok := history.AsLive(p.services[from.Service.Name]); ok {
			image.completed, _ = service.LastCompleted()
		}
		if arn := image.completed.Revision; arn != "" {
			r, err := p.revision(ctx, arn)
			if err != nil {
				return err
			}
			if r == nil {
				delete(p.used, arn)
				p.memory.revisions.Prune(func(other string) bool { return other != arn }, nil) // so that it is asked for again
				return fmt.Errorf("ECS cannot describe %s, which %s runs", ecsapi.RevisionName(arn), status.ServiceName(from.Service))
			}
			image.available = r.Definition.Images()
		}
		p.images = append(p.images, image)
	}
	return nil
}

// withImages puts in the images that are known.
func withImages(def taskdef.Definition, images []followedImage) taskdef.Definition {
	for _, image := range images {
		if ref := image.ref(); ref != "" && ref != imageOf(def.Images(), image.Container) {
			def, _ = def.WithImage(taskdef.Image{Container: image.Container, Ref: ref})
		}
	}
	return def
}

// specWithImages returns s with images for the containers that the live revision lacks.
func (m *Memory) specWithImages(s *spec.Service, images []followedImage) *spec.Service {
	if m.withImagesOf != s {
		m.withImagesOf, m.withImages = s, s
	}
	if def := withImages(m.withImages.Definition, images); def != m.withImages.Definition {
		changed := *s
		changed.Definition, m.withImages = def, &changed
	}
	return m.withImages
}

// deployedAt returns when the newest of the deployments that the images come from was created.
func (f facts) deployedAt() (at time.Time) {
	for _, image := range f.images {
		if image.completed.CreatedAt.After(at) {
			at = image.completed.CreatedAt
		}
	}
	return at
}

func imageNotFound(f facts) status.Verdict {
	for _, image := range f.images {
		_, hasSpec := f.Described[image.Service.Name]
		switch service := f.services[image.Service.Name]; {
		case (service == nil || service.Status != "ACTIVE") && hasSpec: // which may be about to create it
			return status.Because(status.WaitingForService, "it follows %s, which does not exist; this goes ahead when that has been created", status.ServiceName(image.Service))
		case service == nil || service.Status != "ACTIVE":
			return status.Because(status.ImageSourceNotFound, "%s: imageFrom: the cluster %q has no service %q; create it, or correct the name",
				image.Position, image.Service.Cluster, image.Service.Name)
		case len(image.available) > 0 && image.ref() == "":
			var names []string
			for _, other := range image.available {
				names = append(names, other.Container)
			}
			return status.Because(status.ImageSourceNotFound, "%s: imageFrom: %s runs %s, which has no container %q; set imageFrom.container: %s",
				image.Position, status.ServiceName(image.Service), ecsapi.RevisionName(image.completed.Revision), image.ServiceContainer, suggest.For(image.ServiceContainer, names))
		}
	}
	return notApplicable
}

// servicePaused is S10: on-call wins.
func servicePaused(f facts) status.Verdict {
	for _, image := range f.images {
		if pause, active := pausetag.ActiveIn(f.services[image.Service.Name].Tags, f.localNow); active {
			return status.Because(status.PausedByTag, "it follows %s, which is paused%s; run `ecsreconciler resume %[1]s` to lift that", status.ServiceName(image.Service), pause.Details())
		}
	}
	return notApplicable
}

// staleService keeps an old description from taking the image back. A rollback is a new deployment, so it is followed.
func staleService(f facts) status.Verdict {
	if len(f.imageChanges) == 0 || len(f.images) == 0 || !f.live.Base.CreatedAt.After(f.deployedAt().Add(time.Millisecond)) || f.now.Sub(f.live.CreatedAt()) > maxStaleness {
		return notApplicable
	}
	return status.Because(status.StaleRead, "ECS's description of %s is older than the deployment that %s follows; looking again", status.ServiceName(f.images[0].Service), f.live.Name())
}

// noImageYet holds a change that needs an image, until the service has completed a deployment.
func noImageYet(f facts) status.Verdict {
	for _, image := range f.images {
		if image.ref() == "" && imageOf(f.next.Definition.Images(), image.Container) == "" {
			return status.Because(status.WaitingForService, "%s has no completed deployment to take the image of; this goes ahead when it has", status.ServiceName(image.Service))
		}
	}
	return notApplicable
}

// serviceGoesFirst lets the service, which has health checks and a rollback, try a change before the Task gets it.
func serviceGoesFirst(f facts) status.Verdict {
	switch service, progress := f.awaitedService(); {
	case service == spec.Key{}:
		return notApplicable
	case progress.Stuck != "":
		return status.Because(status.WaitingForService, "%s goes first, and is stuck (%s); see to that, or name this task to `ecsreconciler apply`", status.ServiceName(service), progress.Stuck)
	default:
		return status.Because(status.WaitingForService, "%s goes first, and a change to the same field has yet to finish there", status.ServiceName(service))
	}
}

// awaitedService returns a service that has yet to run a change like the Task's, if there is one.
func (f facts) awaitedService() (spec.Key, budget.Progress) {
	for _, image := range f.images {
		if progress := f.progress[image.Service]; budget.Alike(progress.Unfinished, f.changedPaths()) {
			return image.Service, progress
		}
	}
	return spec.Key{}, budget.Progress{}
}
