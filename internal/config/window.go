package config

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // the image has none
)

// A Window is a time of day on some days of the week, in a time zone. One that ends
// before it starts runs into the next day.
type Window struct {
	days [7]bool
	// start and end are minutes after midnight, by the clock on the wall.
	start, end int
	zone       *time.Location
}

const minutesPerDay = 24 * 60

var windowForm = regexp.MustCompile(`^([A-Za-z, -]*?) ?(\d?\d):([0-5]\d) ?- ?(\d?\d):([0-5]\d)(?: (\S+))?$`)

// ParseWindow reads text such as "Mon-Thu,Sat 09:00-16:00 Europe/Berlin". Without days it is
// every day, and without a zone it is in UTC.
func ParseWindow(text string) (w Window, err error) {
	m := windowForm.FindStringSubmatch(strings.Join(strings.Fields(strings.ReplaceAll(text, "–", "-")), " "))
	if m == nil {
		return w, errors.New(`is not a window; write it like "Mon-Thu 09:00-16:00 Europe/Berlin", in quotes if it has a comma`)
	}
	if w.days, err = parseDays(cmp.Or(m[1], "Sun-Sat")); err != nil {
		return w, err
	}
	switch w.start, w.end = minutes(m[2], m[3]), minutes(m[4], m[5]); {
	case w.start >= minutesPerDay || w.end > minutesPerDay:
		return w, errors.New("has a time that no day has; write times from 00:00 to 24:00")
	case w.start == w.end:
		return w, errors.New("ends when it starts; write 00:00-24:00 for a whole day")
	case w.end < w.start:
		w.end += minutesPerDay
	}
	// "Local" would mean one thing on a laptop, and another in the daemon.
	if w.zone, err = time.LoadLocation(m[6]); err != nil || w.zone == time.Local {
		return w, errors.New("has an unknown time zone; use an IANA name, such as Europe/Berlin or UTC")
	}
	return w, nil
}

func minutes(hour, minute string) int {
	h, _ := strconv.Atoi(hour) // windowForm allows only digits
	m, _ := strconv.Atoi(minute)
	return h*60 + m
}

func parseDays(text string) (days [7]bool, _ error) {
	for part := range strings.SplitSeq(text, ",") {
		from, to, isRange := strings.Cut(part, "-")
		if !isRange {
			to = from
		}
		first, last := weekday(from), weekday(to)
		if first < 0 || last < 0 {
			return days, errors.New("has an unknown day; write days like Mon-Thu or Mon,Wed,Fri")
		}
		for i := range (last-first+7)%7 + 1 {
			days[(first+i)%7] = true
		}
	}
	return days, nil
}

// weekday takes three or more letters of a day's name, and returns -1 for anything else.
func weekday(name string) int {
	name = strings.ToLower(strings.TrimSpace(name))
	return slices.IndexFunc([]string{"sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"}, func(day string) bool {
		return len(name) >= 3 && strings.HasPrefix(day, name)
	})
}

// Next returns t if that is within the window, and else when it next opens. It goes by what the
// zone's clocks show, so a time that they skip never comes, and one that they repeat comes twice.
func (w Window) Next(t time.Time) time.Time {
	local := t.In(w.zone)
	wait := w.untilOpen(local)
	if wait == 0 {
		return t
	}
	if _, change := local.ZoneBounds(); change.After(t) && change.Sub(t) <= wait {
		return w.Next(change)
	}
	return local.Add(wait)
}

// untilOpen returns how long it is until the window opens, if the clocks do not change first.
func (w Window) untilOpen(local time.Time) time.Duration {
	hour, minute, second := local.Clock()
	sinceMidnight := time.Duration((hour*60+minute)*60+second)*time.Second + time.Duration(local.Nanosecond())
	for day := -1; ; day++ {
		until := func(minute int) time.Duration {
			return time.Duration(day*minutesPerDay+minute)*time.Minute - sinceMidnight
		}
		if w.days[(int(local.Weekday())+day+7)%7] && until(w.end) > 0 {
			return max(until(w.start), 0)
		}
	}
}
