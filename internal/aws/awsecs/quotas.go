package awsecs

import "github.com/ecsreconciler/ecsreconciler/internal/aws/awscall"

// buckets mirror ECS's default quotas.
type buckets struct{ register, definitions, update, services, history, tags, tasks *awscall.Bucket }

func newBuckets(share float64) buckets {
	return buckets{
		register:    awscall.NewBucket(20, 1, share),
		definitions: awscall.NewBucket(50, 20, share),
		update:      awscall.NewBucket(50, 5, share),
		services:    awscall.NewBucket(100, 20, share),
		history:     awscall.NewBucket(50, 20, share),
		tasks:       awscall.NewBucket(100, 20, share),
		tags:        awscall.NewBucket(20, 10, share),
	}
}
