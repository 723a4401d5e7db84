package ecssim

import "strconv"

const maxPageSize = 100

type paging struct {
	MaxResults *int
	NextToken  string
}

// list pages through items, a slice that is only ever appended to, so that an
// index makes a token that stays valid.
type list[T any] struct {
	key      string
	items    []T
	pageSize int
	backward bool
	keep     func(T) bool
	show     func(T) any
}

func (l list[T]) page(in paging, q *Quirks) (any, error) {
	size := l.pageSize
	if in.MaxResults != nil {
		size = *in.MaxResults
	}
	if size < 1 || size > maxPageSize {
		return nil, refuse(codeInvalidParameter, "maxResults must be between 1 and %d.", maxPageSize)
	}
	if q.ShortPages {
		size = (size + 1) / 2
	}
	i, stride := 0, 1
	if l.backward {
		i, stride = len(l.items)-1, -1
	}
	if in.NextToken != "" {
		var err error
		if i, err = strconv.Atoi(in.NextToken); err != nil || i < 0 || i >= len(l.items) {
			return nil, refuse(codeInvalidParameter, "Invalid nextToken.")
		}
	}
	shown := []any{}
	for ; i >= 0 && i < len(l.items); i += stride {
		if !l.keep(l.items[i]) {
			continue
		}
		if len(shown) == size {
			return object{l.key: shown, "nextToken": strconv.Itoa(i)}, nil
		}
		shown = append(shown, l.show(l.items[i]))
	}
	return object{l.key: shown}, nil
}

func checkBatch(field string, items []string, limit int) error {
	switch {
	case len(items) == 0:
		return refuse(codeInvalidParameter, "%s cannot be empty.", field)
	case len(items) > limit:
		return refuse(codeInvalidParameter, "%s can have at most %d items.", field, limit)
	}
	return nil
}

func missing(arn string) object { return object{"arn": arn, "reason": "MISSING"} }
