package awscall

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// A Clock learns how far an AWS service's clock is ahead of ours, from the Date of its
// replies. A Date has whole seconds, so each reply only bounds the offset, and
// together they narrow it down. It is safe for concurrent use.
type Clock struct {
	mu          sync.Mutex
	known       bool
	least, most time.Duration
}

// Offset returns zero if the two clocks may agree. Otherwise it is about a second too
// large at most, and never too small, so that what came before a moment of ours never
// seems to have come after it.
func (c *Clock) Offset() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.least <= 0 && 0 <= c.most {
		return 0
	}
	return c.most
}

// ReadReplies is an API option for an SDK client.
func (c *Clock) ReadReplies(stack *middleware.Stack) error {
	return stack.Deserialize.Add(middleware.DeserializeMiddlewareFunc("ClockOffset",
		func(ctx context.Context, in middleware.DeserializeInput, next middleware.DeserializeHandler) (middleware.DeserializeOutput, middleware.Metadata, error) {
			sent := time.Now()
			out, metadata, err := next.HandleDeserialize(ctx, in)
			// An error page may be a proxy's, with a clock of its own.
			if reply, ok := out.RawResponse.(*smithyhttp.Response); ok && err == nil && reply.StatusCode == http.StatusOK {
				if date, err := http.ParseTime(reply.Header.Get("Date")); err == nil {
					c.narrow(time.Until(date), date.Add(time.Second).Sub(sent))
				}
			}
			return out, metadata, err
		}), middleware.After)
}

func (c *Clock) narrow(least, most time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	// Bounds that contradict the earlier ones mean that a clock has drifted or was set.
	if c.known && least <= c.most && c.least <= most {
		least, most = max(least, c.least), min(most, c.most)
	}
	c.known, c.least, c.most = true, least, most
}
