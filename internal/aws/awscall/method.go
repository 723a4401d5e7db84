package awscall

import "context"

// A Method is one method of an SDK client. An adapter keeps those that it calls, and not the
// client: the linker would then keep all its methods for html/template, at megabytes for each service.
type Method[In, Out, Options any] func(context.Context, *In, ...func(*Options)) (*Out, error)

// With returns a Method that is called with an option, such as another region.
func (m Method[In, Out, Options]) With(option func(*Options)) Method[In, Out, Options] {
	return func(ctx context.Context, in *In, more ...func(*Options)) (*Out, error) {
		return m(ctx, in, append(more, option)...)
	}
}
