package config

import (
	"testing"
	"time"
)

func TestWindows(t *testing.T) {
	// 2026-01-05 is a Monday. Berlin's clocks go forward on March 29, and back on October 25.
	for _, tt := range []struct{ window, at, next string }{
		{"Mon-Thu 09:00-16:00 Europe/Berlin", "2026-01-05 07:59", "2026-01-05 08:00"},
		{"Mon-Thu 09:00-16:00 Europe/Berlin", "2026-01-05 14:59", "2026-01-05 14:59"},
		{"Mon-Thu 09:00-16:00 Europe/Berlin", "2026-01-08 15:00", "2026-01-12 08:00"},
		{"Mon-Thu 09:00-16:00 Europe/Berlin", "2026-03-27 12:00", "2026-03-30 07:00"},
		{" monday – Thurs  9:00 - 16:00  Europe/Berlin ", "2026-01-09 00:00", "2026-01-12 08:00"},
		{"Fri 22:00-02:00", "2026-01-10 01:59", "2026-01-10 01:59"},
		{"Fri 22:00-02:00", "2026-01-09 01:00", "2026-01-09 22:00"},
		{"Sat-Mon, Wed 00:00-24:00 UTC", "2026-01-05 23:59", "2026-01-05 23:59"},
		{"Sat-Mon, Wed 00:00-24:00 UTC", "2026-01-06 00:00", "2026-01-07 00:00"},
		{"Mon 09:00-10:00 Pacific/Auckland", "2026-01-04 12:00", "2026-01-04 20:00"},
		{"06:00-08:00", "2026-01-05 08:00", "2026-01-06 06:00"},
		{"Sun 02:00-03:00 Europe/Berlin", "2026-03-28 12:00", "2026-04-05 00:00"},
		{"Sun 01:00-04:00 Europe/Berlin", "2026-10-25 02:59", "2026-10-25 02:59"},
		{"Sun 02:30-04:00 Europe/Berlin", "2026-03-28 12:00", "2026-03-29 01:00"},
		{"Sun 02:15-02:45 Europe/Berlin", "2026-10-24 12:00", "2026-10-25 00:15"},
		{"Sun 02:15-02:45 Europe/Berlin", "2026-10-25 00:45", "2026-10-25 01:15"},
		// New York's skip from 02:00 to 03:00 on March 8, and Santiago's from midnight to 01:00 on September 6.
		{"Sun 02:30-04:00 America/New_York", "2026-03-08 06:00", "2026-03-08 07:00"},
		{"Sun 00:00-00:15 America/Santiago", "2026-09-05 18:00", "2026-09-13 03:00"},
		{"Sat 22:00-24:00 America/Santiago", "2026-09-06 03:30", "2026-09-06 03:30"},
	} {
		const layout = "2006-01-02 15:04"
		w, err := ParseWindow(tt.window)
		if err != nil {
			t.Fatalf("%s: %v", tt.window, err)
		}
		at, _ := time.Parse(layout, tt.at)
		if got := w.Next(at).UTC().Format(layout); got != tt.next {
			t.Errorf("%s, at %s UTC: next open at %s, want %s", tt.window, tt.at, got, tt.next)
		}
	}
}

// FuzzWindow compares Next with reading the zone's clock once a minute.
func FuzzWindow(f *testing.F) {
	f.Add("Mon-Thu 09:00-16:00 Europe/Berlin", uint16(0), int16(5000))
	f.Add("Sun 23:30-00:15 America/Santiago", uint16(3), int16(-600))
	f.Add("Sat,Sun 01:30-03:00 America/New_York", uint16(1), int16(-600))
	f.Add("00:00-24:00 Australia/Lord_Howe", uint16(2), int16(0))
	f.Fuzz(func(t *testing.T, text string, changes uint16, minutes int16) {
		w, err := ParseWindow(text)
		if err != nil {
			return
		}
		// Start near a change of the clocks, in a zone that has them.
		at := time.Date(2026, time.January+time.Month(changes%600), 1, 0, 0, 0, 0, w.zone)
		if _, change := at.ZoneBounds(); !change.IsZero() {
			at = change.Truncate(time.Minute)
		}
		at = at.Add(time.Duration(minutes) * time.Minute)

		isOpen := func(t time.Time) bool {
			day, minute := t.Weekday(), t.Hour()*60+t.Minute()
			return w.days[day] && w.start <= minute && minute < w.end || w.days[(day+6)%7] && minute+minutesPerDay < w.end
		}
		want := at
		for !isOpen(want) {
			want = want.Add(time.Minute)
		}
		if got := w.Next(at); !got.Equal(want) {
			t.Errorf("at %s it next opens at %s, want %s", at, got, want)
		}
	})
}
