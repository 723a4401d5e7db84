package report

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

const (
	gitSHA    = "9c41e07be35d18a6c0e94b7d21f3a85c6e0b974f"
	secretARN = "arn:aws:secretsmanager:eu-west-1:123456789012:secret:prod/db-a1B2c3:password::"
	pinned    = "123456789012.dkr.ecr.eu-west-1.amazonaws.com/auth:v2@sha256:" + gitSHA + "0a1b2c3d4e5f6a7b8c9d0e1f"
)

func TestSecretNames(t *testing.T) {
	for name := range strings.FieldsSeq(`DB_PASSWORD PGPASSWORD MYSQL_PWD SMTP_PASS dbPass ATLANTIS_GH_TOKEN splunk-token
		API_KEY apikey licenseKey SECRET_KEY_BASE AWS_SECRET_ACCESS_KEY GOOGLE_CREDENTIALS SENTRY_DSN BASIC_AUTH Authorization
		traefik.http.middlewares.a.basicauth.users HASH_SALT ConnectionStrings__Default SLACK_WEBHOOK_URL KEY2 http_passwd`) {
		for _, value := range []string{"hunter2", "1234", gitSHA} {
			if !LooksSecret(name, value) {
				t.Errorf("%s=%s is shown", name, value)
			}
		}
		for _, value := range []string{"", "true", secretARN} {
			if LooksSecret(name, value) {
				t.Errorf("%s=%s is masked", name, value)
			}
		}
	}
}

func TestSecretShapes(t *testing.T) {
	// The tokens are in pieces so that scanners don't take them for leaks.
	for _, value := range []string{
		"postgres://app:hunter2@db/app", "redis://:p/w@cache:6379", "app:hunter2@tcp(db:3306)/app",
		"jdbc:postgresql://db/app?user=app&password=hunter2", "Server=db;User Id=app;Password=hunter2;",
		"https://example.com/hook?access_token=abc", `{"user": "app", "password": "hunter2"}`, "db:\n  password: hunter2",
		"api-key=abc,team=core", "-Xmx1g -Ddb.password=hunter2", "Authorization Bearer abcdefgh", `PASSWORD=" x"`,
		"AKIA" + "IOSFODNN7EXAMPLE", "wJalrXUtnFEMI/K7MDENG/" + "bPxRfiCYEXAMPLEKEY",
		"eyJ" + "hbGciOiJub25lIn0.eyJzdWIiOiJhIn0.", "-----BEGIN " + "PRIVATE KEY-----\nabc",
		"ghp" + "_aaaaaaaaaaaaaaaaaaaa", "xoxb" + "-1111111111-aaaaaaaa", "sk_live" + "_aaaaaaaaaaaaaaaa",
		"https://hooks.slack" + ".com/services/T0/B0/x", "0a1b2c3d4e5f6a7b8c9d0e1f2a3b4c5d", "q7Zr2LmX9vTb4KpW8sYd",
		`["app","--password=x"]`, `["app","--db-password","x"]`, `["app","-token","x"]`, `["app","--verbose","--token","x"]`,
		`["sh","-c","TOKEN=x exec app"]`, `["app","--password","$x1!"]`, `["app","--password=;x"]`,
		`["redis-server","--requirepass","x"]`, `["CMD","redis-cli","-a","x","ping"]`, `["CMD-SHELL","mysqladmin ping -uroot -px"]`,
		`["CMD-SHELL","curl -f -u app:x localhost"]`, `["CMD","curl","-H","X-Api-Key: x","localhost"]`,
		secretARN + " --password=x",
	} {
		if !LooksSecret("SETTING", value) {
			t.Errorf("%s is shown", value)
		}
	}
}

func TestOrdinaryValuesStayReadable(t *testing.T) {
	for _, pair := range [][2]string{
		{"LOG_LEVEL", "debug"}, {"AUTHOR", "platform"}, {"KEYCLOAK_REALM", "main"}, {"PATH", "/usr/local/bin:/usr/bin"},
		{"TOKEN_TTL", "3600"}, {"PASSWORD_FILE", "/run/secrets/db"}, {"GIT_SHA", gitSHA}, {"BUILD", "main-" + gitSHA},
		{"RELEASE", "2026-01-02-a1b2c3d4e5f6"}, {"WORKER", pinned}, {"WORKER", "example/token:1.4"}, {"DB", secretARN},
		{"UPSTREAM", "http://auth:8080/v1/users?page=2"}, {"DATABASE_URL", "postgres://app@db.internal:5432/app"},
		{"TENANT", "3f2504e0-4f89-41d3-9a0c-0305e82c3301"}, {"SUBNETS", "subnet-0a1b2c3d4e5f6a7b8,subnet-1a2b3c4d"},
		{"MAIN", "org.example.AbstractSingletonProxyFactoryBean"}, {"JAVA_OPTS", "-Xmx512m -XX:+UseG1GC -XX:MaxRAMPercentage=75"},
		{"awslogs-group", "Stack-LogGroupF5B46931-x7Kq2mZp9LtB"}, {"QUEUE", "https://sqs.eu-west-1.amazonaws.com/123456789012/orders-v2"},
		{"MOTD", "basic settings apply"},
		{"", `["CMD-SHELL","curl -f http://localhost:8080/health || exit 1"]`},
		{"", `["sh","-c","app --password=$DB_PASSWORD --token ${TOKEN} --no-auth --port 80"]`},
	} {
		if LooksSecret(pair[0], pair[1]) {
			t.Errorf("%s=%s is masked", pair[0], pair[1])
		}
	}
}

func TestMostGeneratedStringsAreCaughtByShapeAlone(t *testing.T) {
	const digits, lower, upper = "0123456789", "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	random := rand.New(rand.NewPCG(1, 2))
	for _, alphabet := range []string{digits + "abcdef", digits + lower, digits + lower + upper, digits + lower + upper + "+/"} {
		missed := 0
		for range 1000 {
			value := make([]byte, 32)
			for i := range value {
				value[i] = alphabet[random.IntN(len(alphabet))]
			}
			if !LooksSecret("X", string(value)) {
				missed++
			}
		}
		if missed > 50 {
			t.Errorf("missed %d of 1000 from %s", missed, alphabet)
		}
	}
}

// definition has a value in each place where users write freely. Those with
// "secret" in them look like one, those with "private" don't, and those with
// "public" are in no variable, log option or command.
func definition(v string) taskdef.Definition {
	secret, private, public := "secret"+v, "private"+v, "public"+v
	return taskdef.New(&ecs.RegisterTaskDefinitionInput{
		Family: new("app"),
		Volumes: []types.Volume{{Name: new("data"), DockerVolumeConfiguration: &types.DockerVolumeConfiguration{
			DriverOpts: map[string]string{"password": secret, "o": "user=a,password=" + secret},
		}}},
		ContainerDefinitions: []types.ContainerDefinition{{
			Name: new("secrets"), Image: new("example/token:" + public),
			Command: []string{"run", private + "-command"}, EntryPoint: []string{"sh", private + "-entry"},
			HealthCheck:  &types.HealthCheck{Command: []string{"CMD", "check", "--password=" + secret}},
			Environment:  []types.KeyValuePair{{Name: new("a.dockerLabels.b"), Value: new(private + "-variable")}, {Name: new("db.token"), Value: &secret}},
			Secrets:      []types.Secret{{Name: new("DB_PASSWORD"), ValueFrom: new("/db/" + public)}},
			DockerLabels: map[string]string{"com.example.token": secret, "token.environment.x": secret, "team": public + "-label"},
			LogConfiguration: &types.LogConfiguration{
				LogDriver: types.LogDriverSplunk, Options: map[string]string{"splunk-token": secret, "tag": private + "-log"},
			},
			FirelensConfiguration: &types.FirelensConfiguration{
				Type: types.FirelensConfigurationTypeFluentbit, Options: map[string]string{"apikey": secret, "config": private + "-firelens"},
			},
		}},
	})
}

func TestMasking(t *testing.T) {
	canonical := func(d taskdef.Definition) taskdef.Canonical { return taskdef.Normalize(d, taskdef.Scope{}) }
	none, one, two := canonical(taskdef.New(&ecs.RegisterTaskDefinitionInput{Family: new("app")})), canonical(definition("1")), canonical(definition("2"))
	private := []string{"private1-command", "private1-entry", "private1-variable", "private1-log", "private1-firelens"}
	public := []string{"example/token:public1", "/db/public1", "public1-label"}

	for name, changes := range map[string][]taskdef.Change{
		"added": taskdef.Diff(none, one), "removed": taskdef.Diff(one, none), "changed": taskdef.Diff(one, two),
	} {
		f := many(1, reconcile.Drifted, "", changes...)
		for extension, write := range formats {
			t.Run(name+"."+extension, func(t *testing.T) {
				shows := func(opts Options, want bool, values ...string) {
					t.Helper()
					out := render(t, write, f, opts)
					for _, value := range values {
						if strings.Contains(out, value) != want {
							t.Errorf("with %+v, %s is shown: %t\n%s", opts, value, !want, out)
						}
					}
				}
				shows(Options{}, false, "secret1", "secret2")
				shows(Options{}, extension != "md", private...)
				shows(Options{}, true, public...)
				shows(Options{ShowValues: true}, true, append(private, "secret1")...)
				shows(Options{ShowValues: true}, false, masked)
			})
		}
	}
}

func TestSettingsAreMasked(t *testing.T) {
	const log, hooks = "service.serviceConnectConfiguration.logConfiguration.", "service.deploymentConfiguration.lifecycleHooks"
	for _, c := range []struct {
		path, value string
		maskedFrom  privacy
	}{
		{log + "options.splunk-token", "hunter2", maskSecrets},
		{log + "secretOptions.key", "hunter2", maskSecrets},
		{hooks, `[{"hookDetails":{"password":"hunter2"}}]`, maskSecrets},
		{log + "options.tag", "web", maskLikelyPlaces},
		{hooks, `[{"hookDetails":{"a":"b"}}]`, maskLikelyPlaces},
		{hooks, `[{"hookTargetArn":"arn:aws:lambda:us-east-1:123456789012:function:check"}]`, maskLikelyPlaces + 1},
	} {
		for _, p := range []privacy{maskSecrets, maskLikelyPlaces} {
			if got := p.masks(taskdef.Change{Path: c.path, Op: taskdef.OpAdd, Desired: c.value}); got != (p >= c.maskedFrom) {
				t.Errorf("at level %d, %s: %s is masked: %t", p, c.path, c.value, got)
			}
		}
	}
}

func TestWhatReplacesASecretIsMaskedToo(t *testing.T) {
	equal(t, describe(changed("containers.app.environment.X", "q7Zr2LmX9vTb4KpW8sYd", "hunter2"), maskSecrets), ": "+masked)
}

// Normalizing makes an ARN of whatever is under secrets, so being one proves nothing.
func TestALiteralInPlaceOfASecretsNameIsMasked(t *testing.T) {
	with := func(from string) taskdef.Definition {
		secrets := []types.Secret{{Name: new("a.environment.b"), ValueFrom: &from}}
		return taskdef.New(&ecs.RegisterTaskDefinitionInput{ContainerDefinitions: []types.ContainerDefinition{{
			Name: new("app"), Secrets: secrets, LogConfiguration: &types.LogConfiguration{SecretOptions: secrets},
			RepositoryCredentials: &types.RepositoryCredentials{CredentialsParameter: &from},
		}}})
	}
	for value, shown := range map[string]bool{
		"hunter2": false, "swordfish": false, "/hunter2": false, "p@ss/word": false, "q7Zr/2LmX9vT": false, "arn:hunter2": false,
		"wJalrXUtnFEMI/K7MDENG/" + "bPxRfiCYEXAMPLEKEY": false, "postgres://app:hunter2@db/app": false, secretARN + " hunter2": false,
		"/prod/db/PASSWORD": true, "/prod/db:3": true, "arn:aws:ssm:eu-west-1:123456789012:parameter/prod/db": true, secretARN: true,
	} {
		for _, scope := range []taskdef.Scope{{}, {Partition: "aws", Region: "eu-west-1", Account: "123456789012"}} {
			none, named, d := taskdef.Normalize(taskdef.Definition{}, scope), taskdef.Normalize(with("/old/name"), scope), taskdef.Normalize(with(value), scope)
			for _, changes := range [][]taskdef.Change{taskdef.Diff(none, d), taskdef.Diff(named, d), taskdef.Diff(d, named)} {
				for extension, write := range formats {
					if out := render(t, write, many(1, reconcile.Drifted, "", changes...), Options{}); strings.Contains(out, value) != shown {
						t.Errorf("in %s, %s is shown: %t\n%s", extension, value, !shown, out)
					}
				}
			}
		}
	}
}
