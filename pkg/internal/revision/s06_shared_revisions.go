package revision

import (
	"slices"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// S6: several services can run one revision, so what one of them does to it must suit
// the others. The client knows which revisions each managed service listed at the last look.

// SetInUse notes the revisions that a service lists, in place of those that it listed before.
func (c *Client) SetInUse(s *spec.Service, arns []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.forget(s.Key)
	c.inUse[s.Key] = arns
	for _, arn := range arns {
		c.users[arn] = append(c.users[arn], s)
	}
}

// Forget is for a service that is gone, or no longer managed.
func (c *Client) Forget(key spec.Key) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.forget(key)
}

func (c *Client) forget(key spec.Key) {
	for _, arn := range c.inUse[key] {
		if c.users[arn] = without(c.users[arn], key); len(c.users[arn]) == 0 {
			delete(c.users, arn)
		}
	}
	delete(c.inUse, key)
}

// OtherUsers returns the specs of the services but one that list a revision.
func (c *Client) OtherUsers(arn string, except spec.Key) []*spec.Service {
	c.mu.Lock()
	defer c.mu.Unlock()
	return without(slices.Clone(c.users[arn]), except)
}

func without(users []*spec.Service, key spec.Key) []*spec.Service {
	return slices.DeleteFunc(users, func(s *spec.Service) bool { return s.Key == key })
}
