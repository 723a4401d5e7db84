// Package checks names the checks on a spec. Users list these names in
// spec.ignoreChecks, so none may change. docs/checks.md says what each finds.
package checks

// All has the name of every check.
var All []string

func define(name string) string {
	All = append(All, name)
	return name
}

// The checks.
var (
	RequiredField       = define("required-field")
	UnknownValue        = define("unknown-value")
	NumberRange         = define("number-range")
	NameFormat          = define("name-format")
	DuplicateName       = define("duplicate-name")
	UnknownReference    = define("unknown-reference")
	ContainerCycle      = define("container-cycle")
	DependencyCondition = define("dependency-condition")
	ContainerCount      = define("container-count")
	EssentialContainer  = define("essential-container")
	DefinitionSize      = define("definition-size")
	ARNFormat           = define("arn-format")
	ParameterName       = define("parameter-name")
	ImageFormat         = define("image-format")
	ExecutionRole       = define("execution-role")
	Tags                = define("tags")
	TaskSize            = define("task-size")
	ContainerSize       = define("container-size")
	VolumeSettings      = define("volume-settings")
	LogRouter           = define("log-router")
	AWSLogsOptions      = define("awslogs-options")
	EnvironmentFiles    = define("environment-files")
	NetworkMode         = define("network-mode")
	HostPort            = define("host-port")
	HealthCheck         = define("health-check")
	FargateSize         = define("fargate-size")
	FargateSupport      = define("fargate-support")
	SharedRepository    = define("shared-repository")
	VariableTypo        = define("variable-typo")
	UnmanagedService    = define("unmanaged-service")
	ServiceReference    = define("service-reference")
	ServiceSettings     = define("service-settings")
)

// Named returns a message together with the name of the check that it is from.
func Named(check, message string) string { return message + " [" + check + "]" }
