package demo

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// An API's own endpoint wins over AWS_ENDPOINT_URL, so one that stays set takes a guest's calls elsewhere.
func TestAGuestUnsetsTheEndpointOfEveryAPI(t *testing.T) {
	var out strings.Builder
	new(stage).welcome(screen{out: &out}, "specs")
	list := regexp.MustCompile(`unset AWS_ENDPOINT_URL_\{(.*)\}`).FindStringSubmatch(out.String())[1]
	unset := strings.Split(strings.ToLower(strings.ReplaceAll(list, "_", "")), ",")

	modules, err := os.ReadFile("../../go.mod")
	if err != nil {
		t.Fatal(err)
	}
	for _, api := range regexp.MustCompile(`(?m)/aws-sdk-go-v2/service/(\w+) \S+$`).FindAllStringSubmatch(string(modules), -1) {
		if !slices.Contains(unset, api[1]) {
			t.Errorf("the endpoint of %s stays set", api[1])
		}
	}
}
