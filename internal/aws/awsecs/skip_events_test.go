package awsecs

import (
	"encoding/json"
	"testing"
)

const steady = `{"id":"1","createdAt":1.7E9,"message":"(service web) has reached a steady state."}`

func TestOnlyRoutineLogsAreCut(t *testing.T) {
	const routine, cut = `{"events":[` + steady + `,` + steady + `],"status":"ACTIVE"}`, `{"events":[{}],"status":"ACTIVE"}`
	for name, kept := range map[string]string{
		"no events":            `{"events":[]}`,
		"a placement failure":  `{"events":[` + steady + `,{"message":"(service web) was unable to place a task."}]}`,
		"a launch failure":     `{"events":[{"message":"(service web) failed to launch a task with (error no role)."}]}`,
		"a deployment failure": `{"events":[{"message":"(service web) (deployment 1) deployment failed: tasks failed to start."}]}`,
		"an escaped failure":   `{"events":[{"message":"(service web) (deployment 1) deployment\u0020failed: no."}]}`,
		"brackets in a text":   `{"events":[{"message":"(service web) said }]"}]}`,
		"an inner list":        `{"events":[{"message":"(service web) is up","more":[{"a":1}]}]}`,
		"a hook's details":     `{"hookDetails":{"events":[{"message":"deploy"}]}}`,
		"other spacing":        `{"events": [` + steady + `]}`,
	} {
		got := string(withoutRoutineEvents([]byte("[" + routine + "," + kept + "," + routine + "]")))
		if want := "[" + cut + "," + kept + "," + cut + "]"; got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func FuzzCuttingEventsLeavesTheRestOfAReply(f *testing.F) {
	f.Add("has reached a steady state.", "x")
	f.Add(`said "}]`, `"events":[{"message":"(service `)
	f.Add("was unable to place a task", "}]")
	type service struct {
		Before string              `json:"before"`
		Events []map[string]string `json:"events"`
		After  []map[string]string `json:"after"`
	}
	f.Fuzz(func(t *testing.T, message, other string) {
		reply, _ := json.Marshal(service{other, []map[string]string{{"message": "(service web) " + message}, {"id": other}}, []map[string]string{{"key": other}}})
		var whole, trimmed service
		if json.Unmarshal(reply, &whole) != nil || json.Unmarshal(withoutRoutineEvents(reply), &trimmed) != nil {
			t.Fatalf("%s is no longer JSON", reply)
		}
		mayBeFailure := placementFailure.mayMatch(message) || deploymentFailure.mayMatch(message)
		if trimmed.Before != whole.Before || trimmed.After[0]["key"] != whole.After[0]["key"] || len(trimmed.Events) == 0 || mayBeFailure && len(trimmed.Events) != 2 {
			t.Fatalf("%s became %+v", reply, trimmed)
		}
	})
}
