package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

const metadataTimeout = 3 * time.Second

// A task is what ECS's task metadata endpoint says about this process.
type task struct {
	// Cluster is an ARN or a short name.
	Cluster, TaskARN, Family string
	// ServiceName is absent on some agents and platform versions.
	ServiceName string
}

// findSelf returns a test for the service that runs this process, or nil.
func findSelf(ctx context.Context, metadataURI string, log *zap.Logger) func(*reconcile.Service) bool {
	if metadataURI == "" {
		return nil
	}
	t, err := readTask(ctx, metadataURI)
	if err != nil {
		log.Warn("cannot read the task metadata, so this daemon's own service may not be updated last", zap.Error(err))
		return nil
	}
	log.Info("running on ECS", zap.String("cluster", path.Base(t.Cluster)), zap.String("service", t.ServiceName), zap.String("family", t.Family))
	return t.belongsTo
}

func readTask(ctx context.Context, metadataURI string) (task, error) {
	ctx, cancel := context.WithTimeout(ctx, metadataTimeout)
	defer cancel()
	resp, err := get(ctx, strings.TrimSuffix(metadataURI, "/")+"/task")
	if err != nil {
		return task{}, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return task{}, fmt.Errorf("the endpoint answered %s", resp.Status)
	}
	var t task
	if err := json.NewDecoder(io.LimitReader(resp.Body, 1<<20)).Decode(&t); err != nil {
		return task{}, fmt.Errorf("decode its answer: %w", err)
	}
	if t.Cluster == "" || t.TaskARN == "" {
		return task{}, errors.New("its answer names no cluster or no task")
	}
	return t, nil
}

func (t task) belongsTo(s *reconcile.Service) bool {
	switch {
	case taskdef.ScopeOf(s.ARN) != taskdef.ScopeOf(t.TaskARN), path.Base(s.Cluster) != path.Base(t.Cluster):
		return false
	case t.ServiceName != "":
		return s.Name == t.ServiceName
	case len(s.Deployments) == 0:
		return false
	}
	// Not the revision's number, which differs while the service is being updated.
	family, _, _ := strings.Cut(path.Base(s.Deployments[0].Revision), ":")
	return family == t.Family
}
