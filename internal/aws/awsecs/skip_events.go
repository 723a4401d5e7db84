package awsecs

import (
	"bytes"
	"context"
	"io"
	"slices"
	"sync"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// ECS sends up to 100 events with each service, and has no way to leave them out. Decoding
// them would be half of a sweep's CPU, and we use only those that tell of a failure. So a log
// that has none is cut from the reply before the SDK sees it.

var replyBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// skipRoutineEvents is an option for a call that describes services.
var skipRoutineEvents = ecs.WithAPIOptions(func(stack *middleware.Stack) error {
	return stack.Deserialize.Add(middleware.DeserializeMiddlewareFunc("SkipRoutineEvents", trimReply), middleware.After)
})

func trimReply(ctx context.Context, in middleware.DeserializeInput, next middleware.DeserializeHandler) (middleware.DeserializeOutput, middleware.Metadata, error) {
	out, metadata, err := next.HandleDeserialize(ctx, in)
	reply, ok := out.RawResponse.(*smithyhttp.Response)
	if !ok || err != nil {
		return out, metadata, err
	}
	defer reply.Body.Close()
	body := replyBuffers.Get().(*bytes.Buffer)
	defer replyBuffers.Put(body)
	body.Reset()
	if _, err := body.ReadFrom(reply.Body); err != nil {
		return out, metadata, &smithy.DeserializationError{Err: err}
	}
	reply.Body = io.NopCloser(bytes.NewReader(withoutRoutineEvents(body.Bytes())))
	return out, metadata, nil
}

// withoutRoutineEvents returns a copy of a reply, in which each routine log is one empty event.
func withoutRoutineEvents(reply []byte) []byte {
	const opening, closing = `"events":[{`, `}]`
	var kept [][]byte
	for {
		start := bytes.Index(reply, []byte(opening))
		if start < 0 {
			return bytes.Join(append(kept, reply), nil)
		}
		start += len(opening)
		kept, reply = append(kept, reply[:start]), reply[start:]
		if end := bytes.IndexByte(reply, ']') - 1; end >= 0 && bytes.HasPrefix(reply[end:], []byte(closing)) && isRoutineLog(reply[:end]) {
			reply = reply[end:]
		}
	}
}

// isRoutineLog reports whether some JSON is all that lies between the first and the last brace of
// an event log, and tells of no failure. When in doubt it says no, which costs only time.
func isRoutineLog(text []byte) bool {
	has := func(s string) bool { return bytes.Contains(text, []byte(s)) }
	// With no escape and no inner list, an even number of quotes means that the list ends here.
	isWhole := !has(`\`) && !has(`[`) && bytes.Count(text, []byte(`"`))%2 == 0
	// A lifecycle hook's details are the user's JSON, and can have "events" too.
	isLog := has(`"message":"(service `)
	return isWhole && isLog && !slices.ContainsFunc(placementFailure.hints, has) && !slices.ContainsFunc(deploymentFailure.hints, has)
}
