package awslogs

import (
	"cmp"
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"

	"github.com/ecsreconciler/ecsreconciler/internal/aws/awscall"
)

// A Stream is a log stream, and how far it has been read.
type Stream struct {
	// Region is "" for the client's.
	Region, Group, Name string
	token               *string
}

// ReadMore returns the next page of a stream's messages, and whether that reached its end.
// A stream that does not exist yet has none.
func (c *Client) ReadMore(ctx context.Context, s *Stream) (messages []string, atEnd bool, err error) {
	get := c.api.GetLogEvents.With(func(o *cloudwatchlogs.Options) { o.Region = cmp.Or(s.Region, o.Region) })
	out, err := awscall.Do(ctx, c.calls, awscall.Idempotent("GetLogEvents", c.bucket), get,
		&cloudwatchlogs.GetLogEventsInput{LogGroupName: &s.Group, LogStreamName: &s.Name, StartFromHead: new(true), NextToken: s.token})
	if awscall.Code(err) == "ResourceNotFoundException" {
		return nil, true, nil
	}
	if err != nil {
		return nil, false, err
	}
	for _, event := range out.Events {
		messages = append(messages, aws.ToString(event.Message))
	}
	// A page can be empty before the end. Only the same token coming back says that there is no more.
	atEnd = out.NextForwardToken == nil || aws.ToString(out.NextForwardToken) == aws.ToString(s.token)
	s.token = cmp.Or(out.NextForwardToken, s.token)
	return messages, atEnd, nil
}
