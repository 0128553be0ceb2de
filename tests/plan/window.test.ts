import fc from "fast-check";
import { expect, test } from "vitest";
import { nightOf, windowOpensAt } from "../../src/plan/plan-window.ts";

const range = (start, end) => ({ kind: "range", start: start * 60, end: end * 60 });
const berlin = { timezone: "Europe/Berlin", weekdays: range(18, 6), weekends: { kind: "always" } };
const isOpen = (time, schedule = berlin) => windowOpensAt(Date.parse(time), schedule) === Date.parse(time);

test.each([
  ["Tuesday 17:59", "2026-03-10T17:59+01:00", false],
  ["Tuesday 18:00", "2026-03-10T18:00+01:00", true],
  ["Wednesday 05:59", "2026-03-11T05:59+01:00", true],
  ["Wednesday 06:00", "2026-03-11T06:00+01:00", false],
  ["Friday noon", "2026-03-13T12:00+01:00", false],
  ["Monday 00:30", "2026-03-16T00:30+01:00", true],
  ["Monday 06:00", "2026-03-16T06:00+01:00", false],
  ["Monday 05:59 after the clocks went forward", "2026-03-30T05:59+02:00", true],
  ["Monday 06:00 after the clocks went forward", "2026-03-30T06:00+02:00", false],
])("%s", (_name, time, open) => {
  expect(isOpen(time)).toBe(open);
});

test.each(["2026-03-27T18:00+01:00", "2026-10-23T18:00+02:00"])(
  "the weekend from %s has no break, though the clocks change",
  (friday) => {
    const halfHours = Array.from({ length: 59 * 2 }, (_, index) =>
      new Date(Date.parse(friday) + index * 1_800_000).toISOString(),
    );
    expect(halfHours.filter((time) => !isOpen(time))).toEqual([]);
  },
);

test("a closed window says when it opens, and a range belongs to the day on which it starts", () => {
  const weekdaysOnly = { ...berlin, weekends: { kind: "never" } };
  expect(isOpen("2026-03-14T03:00+01:00", weekdaysOnly)).toBe(true);
  expect(windowOpensAt(Date.parse("2026-03-14T12:00+01:00"), weekdaysOnly)).toBe(Date.parse("2026-03-16T18:00+01:00"));
  expect(windowOpensAt(0, { ...weekdaysOnly, weekdays: { kind: "never" } })).toBeNull();
});

test("a window that starts in the hour the clocks skip opens that night all the same", () => {
  const schedule = { timezone: "America/New_York", weekdays: range(2.5, 6), weekends: range(2.5, 6) };
  expect(windowOpensAt(Date.parse("2026-03-08T01:00-05:00"), schedule)).toBe(Date.parse("2026-03-08T03:30-04:00"));
});

test("a night runs from one start of the window to the next", () => {
  expect(nightOf(Date.parse("2026-03-29T12:00+02:00"), berlin)).toEqual({
    id: "2026-03-28",
    start: Date.parse("2026-03-28T18:00+01:00"),
    end: Date.parse("2026-03-29T18:00+02:00"),
    weekend: true,
  });
  expect(nightOf(Date.parse("2026-03-30T18:00+02:00"), { ...berlin, weekdays: { kind: "always" } })).toMatchObject({
    id: "2026-03-30",
    weekend: false,
  });
});

test("nights follow each other with no gap and no overlap, in any zone", () => {
  const zones = fc.constantFrom(
    "UTC",
    "Europe/Berlin",
    "America/Santiago",
    "Australia/Lord_Howe",
    "Pacific/Kiritimati",
  );
  const instants = fc.integer({ min: Date.parse("2026-01-01"), max: Date.parse("2027-01-01") });
  fc.assert(
    fc.property(zones, instants, fc.integer({ min: 0, max: 23 }), (timezone, now, hour) => {
      const schedule = { ...berlin, timezone, weekdays: range(hour, (hour + 5) % 24) };
      const night = nightOf(now, schedule);
      return night.start <= now && now < night.end && nightOf(night.end, schedule).start === night.end;
    }),
    { seed: 3, numRuns: 200 },
  );
});
