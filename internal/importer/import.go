// Package importer writes specs from live services, from scheduled tasks or from a task definition file.
//
// An import gathers definitions (live.go, scheduled.go, file.go), drafts the shortest spec of
// each (draft.go), moves what they share to templates (share.go), finds each a
// place beside the specs that exist (folder.go, layout.go), and loads the result
// as every other command will (review.go). Only then does it write. It never
// writes to AWS.
package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/ecsreconciler/ecsreconciler/internal/catalog"
	"github.com/ecsreconciler/ecsreconciler/internal/console"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// A Job is one import.
type Job struct {
	Target   string
	Clusters []string
	// Names are the services to import. None means all, or the file's family.
	Names []string
	// External are the paths that something other than git owns.
	External []taskdef.Path
	// ServiceSettings has each spec declare the settings of its service too.
	ServiceSettings bool
	// Out is the folder to write into.
	Out string
	// Specs is the folder that other commands read, if there is one. Where Out
	// lies inside it, the import must not clash with the rest of it either.
	Specs string
	// Force allows a service's spec to be replaced.
	Force       bool
	NoTemplates bool
	// Flags are the arguments with which the next commands find the result.
	Flags   []string
	Console console.Console
}

// A subject is a service, a scheduled family or a file that gets a spec.
type subject struct {
	key        spec.Key
	definition taskdef.Definition
	tags       map[string]string
	// One of service and task is set, unless the definition is from a file.
	service *reconcile.Service
	task    *scheduledFamily
}

func (s subject) isFromFile() bool { return s.service == nil && s.task == nil }

// specKey returns the key that its spec has once it is loaded.
func (s subject) specKey() spec.Key {
	if s.task != nil {
		s.key.Name = spec.TaskPrefix + s.key.Name
	}
	return s.key
}

// A readResult is what an import found. Failed and unmanaged hold the names of
// services, by reason.
type readResult struct {
	subjects          []subject
	failed, unmanaged reasons
}

// ECS is what an import reads.
type ECS interface {
	ServiceNames(ctx context.Context, cluster string) ([]string, error)
	Services(ctx context.Context, cluster string, names []string) (map[string]*reconcile.Service, error)
	Revision(ctx context.Context, ref string) (*reconcile.Revision, error)
}

// Live imports running services. If only some cannot be read it writes the
// others, and returns [console.ErrFailed].
func (j Job) Live(ctx context.Context, ecs ECS) error {
	named, err := j.namedServices()
	if err != nil {
		return err
	}
	existing, err := readFolder(ctx, j.Out, j.Specs)
	if err != nil {
		return err
	}
	found, err := j.readClusters(ctx, ecs, named)
	if err != nil {
		return err
	}
	return j.write(existing, found)
}

// File imports the task definition in r, which messages call name.
func (j Job) File(ctx context.Context, name string, r io.Reader) error {
	named, err := j.namedServices()
	if err != nil {
		return err
	}
	if len(named) > 1 || len(j.Clusters) > 1 {
		return errors.New("a file holds one task definition; give one --cluster and at most one NAME with --file")
	}
	existing, err := readFolder(ctx, j.Out, j.Specs)
	if err != nil {
		return err
	}
	s, err := j.readFile(name, r, spec.Key{Target: j.Target, Cluster: j.Clusters[0], Name: cmp.Or(named...).Name})
	if err != nil {
		return err
	}
	return j.write(existing, readResult{subjects: []subject{s}})
}

func (j Job) write(existing *folder, found readResult) error {
	drafts := make([]*draft, len(found.subjects))
	for i, s := range found.subjects {
		var err error
		if drafts[i], err = newDraft(s, j.External, j.ServiceSettings); err != nil {
			return err
		}
	}
	for _, path := range j.External {
		listed := func(d *draft) bool { return d.valueOf(keyOf("externalFields", spec.Escape(path.String()))) != "" }
		if len(drafts) > 0 && !slices.ContainsFunc(drafts, listed) {
			return fmt.Errorf("--external %s names a container that none of these services has; correct it, or write * for any container", path)
		}
	}
	files, err := j.layOut(existing, drafts)
	if err != nil {
		return err
	}
	problems := j.review(existing, files, drafts)
	if err := save(files); err != nil {
		return err
	}
	return j.summarize(files, drafts, problems, found)
}

var (
	ecsName    = regexp.MustCompile(`^[\w-]{1,255}$`)
	targetName = regexp.MustCompile(`^[\w.-]{1,255}$`)
)

const ecsNameRule = "use up to 255 letters, digits, - and _"

// namedServices checks the job's identities, and returns its names. One without
// a cluster stands for that service in each cluster that has it.
func (j Job) namedServices() ([]spec.Key, error) {
	for _, cluster := range j.Clusters {
		if !ecsName.MatchString(cluster) {
			return nil, fmt.Errorf("--cluster %q is not a cluster's name; %s, and no ARN", cluster, ecsNameRule)
		}
	}
	if !targetName.MatchString(j.Target) {
		return nil, fmt.Errorf("--target %q is not a target's name; use letters, digits, -, _ and dots", j.Target)
	}
	var keys []spec.Key
	for _, name := range j.Names {
		key, err := catalog.ParseName(name)
		switch {
		case err != nil:
			return nil, err
		case !ecsName.MatchString(key.Name):
			return nil, fmt.Errorf("%q is not a service's name; %s", key.Name, ecsNameRule)
		case key.Cluster != "" && !slices.Contains(j.Clusters, key.Cluster), cmp.Or(key.Target, j.Target) != j.Target:
			return nil, fmt.Errorf("%s is not in cluster %s of target %s; add its --cluster, and import one --target at a time",
				name, strings.Join(j.Clusters, " or "), j.Target)
		}
		keys = append(keys, key)
	}
	return keys, nil
}

// label names a service in a message, with its cluster if there is a choice.
func (j Job) label(key spec.Key) string {
	if len(j.Clusters) > 1 && key.Cluster != "" {
		return key.Cluster + "/" + key.Name
	}
	return key.Name
}
