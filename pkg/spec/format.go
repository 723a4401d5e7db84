package spec

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/ecsreconciler/ecsreconciler/internal/suggest"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/tree"
)

const (
	apiVersion   = "ecsreconciler/v1"
	kindService  = "Service"
	kindTask     = "Task"
	kindTemplate = "Template"
	ownerCI      = "ci"
	ownerGit     = "git"

	// reservedTagPrefix starts the tags in which the reconciler keeps its own records.
	reservedTagPrefix = "ecsreconciler:"
)

// The format of a document: the API's types, and what wraps them. The decoder
// and the JSON Schema both read it.
var (
	documentType = objectType("",
		textType("apiVersion", apiVersion),
		textType("kind", kindService, kindTask, kindTemplate),
		objectType("metadata", textType("name"), collectionType("labels", tree.Map, textType(""))),
		objectType("spec",
			textType("target"),
			textType("cluster"),
			textType("mode", string(Enforce), string(Observe), string(Manual)),
			collectionType("labels", tree.Map, textType("")),
			collectionType("templates", tree.List, textType("")),
			collectionType("vars", tree.Map, textType("")),
			collectionType("remove", tree.List, removePathType),
			collectionType("externalFields", tree.List, pathType),
			collectionType("ignoreChecks", tree.List, textType("")),
			taskType,
			containerType,
			extrasType,
			schedulesType,
			serviceType,
			textType("serviceMode", string(Enforce), string(Observe)),
			&tree.Type{Kind: tree.Bool, Name: "create"},
		),
	)
	specType      = documentType.At("spec")
	labelsType    = documentType.At("metadata.labels")
	varsType      = specType.At("vars")
	taskType      = tree.Task.With("task")
	containerType = tree.Container.With("container", textType("imageOwner", ownerCI, ownerGit), imageFromType)
	extrasType    = &tree.Type{Kind: tree.List, Name: "extraContainers", Elem: containerType, Key: tree.Root.At("containers").Key}
	serviceType   = tree.Service.With("service")
	pathType      = textType("")
	// removePathType may also be the path of a setting.
	removePathType = textType("")
	// lookupType is what a variable may be in place of text.
	lookupType = objectType("", textType("ssm"))
)

func textType(name string, enum ...string) *tree.Type {
	return &tree.Type{Kind: tree.String, Name: name, Enum: enum}
}

func collectionType(name string, kind tree.Kind, elem *tree.Type) *tree.Type {
	return &tree.Type{Kind: kind, Name: name, Elem: elem}
}

func objectType(name string, fields ...*tree.Type) *tree.Type {
	return new(tree.Type).With(name, fields...)
}

var (
	// literalTypes are read before any variable is known.
	literalTypes = []*tree.Type{documentType.At("apiVersion"), documentType.At("kind"), specType.At("templates.*"), specType.At("ignoreChecks.*")}

	// ownEnums are checked on loading. The API's are among ECS's rules, which
	// yield to what the live revision does.
	ownEnums = []*tree.Type{documentType.At("apiVersion"), documentType.At("kind"), specType.At("mode"), specType.At("serviceMode"), containerType.At("imageOwner")}

	// valueRequired are the maps in which "NAME:" is more likely an unfinished
	// line than an export's null, and dropping it could break a task.
	valueRequired = []*tree.Type{
		varsType, tree.Container.At("environment"), tree.Container.At("secrets"), tree.Container.At("logConfiguration.secretOptions"),
	}
)

// A nameRule says which names are allowed somewhere.
type nameRule struct {
	pattern *regexp.Regexp
	longest int // not in the pattern, where it would take a millisecond to compile
	remedy  string
}

var (
	ecsName  = nameRule{regexp.MustCompile(`^[A-Za-z0-9_-]+$`), 255, "use up to 255 letters, digits, - and _, as ECS does"}
	ownName  = nameRule{regexp.MustCompile(`^[A-Za-z0-9_.-]+$`), 255, "use up to 255 letters, digits, -, _ and dots"}
	labelKey = nameRule{regexp.MustCompile(`^[A-Za-z0-9_./-]+$`), 128, "use up to 128 letters, digits, -, _, / and dots"}

	valueNames = map[*tree.Type]nameRule{specType.At("cluster"): ecsName, specType.At("target"): ownName, specType.At("templates.*"): ownName}
	keyNames   = map[*tree.Type]nameRule{varsType: ownName, labelsType: labelKey, specType.At("labels"): labelKey}
)

func (rule nameRule) allows(name string) bool {
	return len(name) <= rule.longest && rule.pattern.MatchString(name)
}

// String returns the whole rule as one pattern.
func (rule nameRule) String() string {
	return fmt.Sprintf("%s{1,%d}$", strings.TrimSuffix(rule.pattern.String(), "+$"), rule.longest)
}

func (rule nameRule) check(name string) error {
	switch {
	case rule.allows(name):
		return nil
	case strings.HasPrefix(name, "arn:"):
		// Taking the name alone could pick a namesake in another account.
		return fmt.Errorf("is an ARN; write only the name, %.80q, and choose the account and region with spec.target", name[strings.LastIndexByte(name, '/')+1:])
	default:
		return fmt.Errorf("%.80q is not allowed as a name; %s", name, rule.remedy)
	}
}

// outputOnly names the fields of a revision that no request has.
var outputOnly = func() (names []string) {
	for field := range reflect.TypeFor[types.TaskDefinition]().Fields() {
		if field.IsExported() && tree.Task.Child(field.Name) == nil && field.Name != "ContainerDefinitions" {
			names = append(names, strings.ToLower(field.Name[:1])+field.Name[1:])
		}
	}
	return names
}()

// ignoredIn returns the output-only fields that may be pasted into an object.
func ignoredIn(t *tree.Type) []string {
	switch t {
	case taskType, requestType:
		return outputOnly
	case containerType, specType:
		return []string{"requiresAttributes"}
	default:
		return nil
	}
}

var (
	wholeNumber = regexp.MustCompile(`^ *([-+]?[0-9]+)(\.0*)? *$`)
	trueWords   = []string{"true", "yes", "on"}
	falseWords  = []string{"false", "no", "off"}
)

// coerce returns text as a value of the scalar type t.
func coerce(t *tree.Type, text string) (string, error) {
	switch {
	case t.Kind == tree.Int:
		digits := wholeNumber.FindStringSubmatch(text)
		if digits == nil {
			return "", errors.New("is not a whole number; write only digits, with no unit")
		}
		number, err := strconv.ParseInt(digits[1], 10, 32)
		if err != nil {
			return "", errors.New("is too large for ECS; write a number up to 2147483647")
		}
		return strconv.FormatInt(number, 10), nil
	case t.Kind == tree.Bool:
		word := strings.ToLower(text)
		if !slices.Contains(trueWords, word) && !slices.Contains(falseWords, word) {
			return "", errors.New("is neither true nor false; write one of them")
		}
		return strconv.FormatBool(slices.Contains(trueWords, word)), nil
	case t.Kind == tree.Float:
		number, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
			return "", errors.New("is not a number; write it like 12.5, with no unit")
		}
		return strconv.FormatFloat(number, 'f', -1, 64), nil
	case t.Document:
		text, err := tree.CanonicalJSON([]byte(text))
		if err != nil {
			return "", errors.New("is not JSON; write it as a map")
		}
		return text, nil
	case t == pathType || t == removePathType:
		if path, err := tree.ParseAnyPath(text); err != nil {
			return "", fmt.Errorf("%.200q is not a path: %w", text, err)
		} else if t == pathType && path[0] == "service" {
			return "", errors.New("a setting is owned only if it is declared; leave it out of spec.service, or list it in spec.remove")
		}
	case slices.Contains(ownEnums, t) && !slices.Contains(t.Enum, text):
		return "", fmt.Errorf("unknown value %.80q; %s", text, suggest.For(text, t.Enum))
	case valueNames[t].pattern != nil:
		return text, valueNames[t].check(text)
	}
	return text, nil
}
