package ecssim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
)

// EventBridge rules and Scheduler schedules. Neither ever fires. As in AWS, a write replaces
// a target or a schedule whole, and resets what it leaves out.

// A ScheduleSpec describes a rule or a schedule for [Sim.PutSchedule].
type ScheduleSpec struct {
	// Rule says that it is an EventBridge rule.
	Rule        bool
	Group, Name string // the group, or the event bus, is "default" by default
	// Cluster is that of every target, or has that of each with commas between them.
	Cluster string
	// TaskDefinitions has one for each of a rule's targets, or the one of a schedule.
	TaskDefinitions []string
	Disabled        bool
	Expression      string    // default cron(0 3 * * ? *)
	StartDate       time.Time // of a schedule
}

type scheduleKey struct {
	rule        bool
	group, name string
}

func ruleKey(bus, name string) scheduleKey { return scheduleKey{true, cmp.Or(bus, "default"), name} }

func schedulerKey(group, name string) scheduleKey {
	return scheduleKey{false, cmp.Or(group, "default"), name}
}

// PutSchedule creates or replaces a rule or a schedule, with a value in most fields that a careless write would lose.
func (s *Sim) PutSchedule(spec ScheduleSpec) {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := scheduleKey{spec.Rule, cmp.Or(spec.Group, "default"), spec.Name}
	doc := object{"Name": spec.Name, "State": "ENABLED", "ScheduleExpression": cmp.Or(spec.Expression, "cron(0 3 * * ? *)")}
	if spec.Disabled {
		doc["State"] = "DISABLED"
	}
	var targets []object
	clusters := strings.Split(spec.Cluster, ",")
	for i, ref := range spec.TaskDefinitions {
		if !strings.HasPrefix(ref, "arn:") {
			ref = s.arn("task-definition/" + ref)
		}
		targets = append(targets, object{
			"Arn": s.arn("cluster/" + clusterName(clusters[i%len(clusters)])), "RoleArn": "arn:aws:iam::" + s.opts.Account + ":role/scheduler",
			"Input": `{"containerOverrides": []}`, "RetryPolicy": object{"MaximumRetryAttempts": 2, "MaximumEventAgeInSeconds": 600},
			"EcsParameters": object{"TaskDefinitionArn": ref, "TaskCount": 2, "LaunchType": "FARGATE", "Group": "cron"},
		})
		if spec.Rule {
			targets[i]["Id"] = fmt.Sprint("target", i)
		}
	}
	if spec.Rule {
		setChildren(doc, "Targets", targets)
	} else {
		maps.Copy(doc, object{
			"GroupName": key.group, "Description": "made for a test", "ScheduleExpressionTimezone": "Europe/Berlin", "ActionAfterCompletion": "NONE",
			"FlexibleTimeWindow": object{"Mode": "FLEXIBLE", "MaximumWindowInMinutes": 5}, "Target": targets[0],
		})
	}
	if !spec.StartDate.IsZero() {
		doc["StartDate"] = spec.StartDate.Unix()
	}
	s.schedules[key] = doc
}

// A Schedule is a rule or a schedule as it was when it was asked for.
type Schedule struct {
	// TaskDefinitions has that of each target, as family or family:number.
	TaskDefinitions []string
	// Rest is all its other fields, as JSON.
	Rest string
}

// Schedule returns the rule or schedule that has a spec's kind, group and name.
func (s *Sim) Schedule(spec ScheduleSpec) Schedule {
	s.mu.Lock()
	defer s.mu.Unlock()
	doc, _ := parseObject(encode(s.schedules[scheduleKey{spec.Rule, cmp.Or(spec.Group, "default"), spec.Name}]))
	var view Schedule
	for _, target := range targetsOf(doc) {
		view.TaskDefinitions = append(view.TaskDefinitions, lastPart(text(child(target, "EcsParameters"), "TaskDefinitionArn")))
		delete(child(target, "EcsParameters"), "TaskDefinitionArn")
	}
	view.Rest = string(encode(doc))
	return view
}

func targetsOf(doc object) []object {
	if target := child(doc, "Target"); target != nil {
		return []object{target}
	}
	return children(doc, "Targets")
}

// scheduleOperation returns the handler of a call to EventBridge or Scheduler, or nil.
func (s *Sim) scheduleOperation(name string, f Fault) handler {
	handle := map[string]func(object) (any, error){
		"ListEventBuses": s.listEventBuses, "ListRuleNamesByTarget": s.listRuleNamesByTarget, "ListTargetsByRule": s.listTargetsByRule,
		"PutTargets":    func(in object) (any, error) { return s.putTargets(in, f) },
		"ListSchedules": s.listSchedules, "GetSchedule": s.getSchedule, "UpdateSchedule": s.updateSchedule,
	}[name]
	if handle == nil {
		return nil
	}
	return func(c *Call) (any, error) {
		in, err := parseObject(c.Body)
		if err != nil {
			return nil, err
		}
		c.Resource = cmp.Or(text(in, "Rule"), text(in, "Name"))
		return handle(in)
	}
}

// schedulerRequest turns a call to Scheduler, whose API is REST, into one like the others.
func schedulerRequest(r *http.Request, caller string, body []byte) (_ Request, ok bool) {
	name, ok := strings.CutPrefix(r.URL.Path, "/schedules")
	if !ok {
		return Request{}, false
	}
	operation, in := "GetSchedule", object{"GroupName": r.URL.Query().Get("groupName")}
	if name == "" {
		operation = "ListSchedules"
	} else if r.Method == http.MethodPut {
		operation = "UpdateSchedule"
		_ = json.Unmarshal(body, &in) // the operation reports what is then lacking
	}
	in["Name"] = strings.TrimPrefix(name, "/")
	return Request{Caller: caller, Operation: operation, Body: encode(in)}, true
}

func (s *Sim) findSchedule(key scheduleKey) (object, error) {
	if doc := s.schedules[key]; doc != nil {
		return doc, nil
	}
	return nil, refuse("ResourceNotFoundException", "%s does not exist.", key.name)
}

func (s *Sim) sortedSchedules(rules bool) []scheduleKey {
	keys := slices.SortedFunc(maps.Keys(s.schedules), func(a, b scheduleKey) int {
		return cmp.Or(strings.Compare(a.group, b.group), strings.Compare(a.name, b.name))
	})
	return slices.DeleteFunc(keys, func(key scheduleKey) bool { return key.rule != rules })
}

func (s *Sim) listEventBuses(object) (any, error) {
	buses, listed := []object{{"Name": "default"}}, map[string]bool{"default": true}
	for _, key := range s.sortedSchedules(true) {
		if !listed[key.group] {
			buses, listed[key.group] = append(buses, object{"Name": key.group}), true
		}
	}
	return object{"EventBuses": buses}, nil
}

func (s *Sim) listRuleNamesByTarget(in object) (any, error) {
	names := []string{}
	for _, key := range s.sortedSchedules(true) {
		if key == ruleKey(text(in, "EventBusName"), key.name) && slices.ContainsFunc(targetsOf(s.schedules[key]), func(t object) bool { return t["Arn"] == in["TargetArn"] }) {
			names = append(names, key.name)
		}
	}
	return object{"RuleNames": names}, nil
}

func (s *Sim) listTargetsByRule(in object) (any, error) {
	rule, err := s.findSchedule(ruleKey(text(in, "EventBusName"), text(in, "Rule")))
	return json.RawMessage(encode(object{"Targets": rule["Targets"]})), err
}

// putTargets has a PartialReply fail every target, inside a reply that succeeds.
func (s *Sim) putTargets(in object, f Fault) (any, error) {
	rule, err := s.findSchedule(ruleKey(text(in, "EventBusName"), text(in, "Rule")))
	if err != nil {
		return nil, err
	}
	targets, failed := targetsOf(rule), []object{}
	for _, target := range children(in, "Targets") {
		switch i := slices.IndexFunc(targets, func(t object) bool { return t["Id"] == target["Id"] }); {
		case f.Kind == PartialReply:
			failed = append(failed, object{"TargetId": target["Id"], "ErrorCode": "ConcurrentModificationException", "ErrorMessage": "Try again."})
		case i >= 0:
			targets[i] = target
		default:
			targets = append(targets, target)
		}
	}
	setChildren(rule, "Targets", targets)
	return object{"FailedEntryCount": len(failed), "FailedEntries": failed}, nil
}

func (s *Sim) listSchedules(object) (any, error) {
	summaries := []object{}
	for _, key := range s.sortedSchedules(false) {
		summaries = append(summaries, object{"Name": key.name, "GroupName": key.group, "Target": object{"Arn": child(s.schedules[key], "Target")["Arn"]}})
	}
	return object{"Schedules": summaries}, nil
}

func (s *Sim) getSchedule(in object) (any, error) {
	schedule, err := s.findSchedule(schedulerKey(text(in, "GroupName"), text(in, "Name")))
	return json.RawMessage(encode(schedule)), err
}

func (s *Sim) updateSchedule(in object) (any, error) {
	key := schedulerKey(text(in, "GroupName"), text(in, "Name"))
	if _, err := s.findSchedule(key); err != nil {
		return nil, err
	}
	if start, ok := in["StartDate"].(json.Number); ok {
		if seconds, _ := start.Float64(); time.Since(time.Unix(int64(seconds), 0)) > 5*time.Minute {
			return nil, refuse("ValidationException", "The StartDate you specify cannot be earlier than 5 minutes ago.")
		}
	}
	delete(in, "ClientToken")
	in["GroupName"] = key.group
	fill(in, "State", "ENABLED")
	fill(in, "ScheduleExpressionTimezone", "UTC")
	s.schedules[key] = in
	return object{"ScheduleArn": strings.Replace(s.arn("schedule/"+key.group+"/"+key.name), ":ecs:", ":scheduler:", 1)}, nil
}
