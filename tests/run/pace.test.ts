import fc from "fast-check";
import { expect, test } from "vitest";
import { RateLimitUse } from "../../src/github/rate-limit.ts";
import { isQuiet } from "../../src/run/alerts/plan-delivery.ts";
import { dropExpired, planPace } from "../../src/run/daemon/plan-pace.ts";

const HOUR = 3_600_000;

/** Polls for three hours at the pace that is planned. `pointsAt` is the cost of each poll, out of 5,000. */
function simulate(pointsAt, configuredMs = 10_000) {
  const polls = [];
  let history = [];
  for (let now = 0; now < 3 * HOUR; now += polls.at(-1).intervalMs) {
    const spent = { at: now, share: pointsAt(polls.length) / 5000 };
    history = dropExpired([...history, spent], now);
    polls.push({ ...spent, ...planPace(history, 0, configuredMs, now), kept: history.length });
  }
  return polls;
}
const busiestHour = (polls) =>
  Math.max(
    ...polls.map(({ at }) => polls.reduce((sum, it) => sum + (it.at >= at && it.at < at + HOUR ? it.share : 0), 0)),
  );

test("a few repos are polled as configured, also after a costly first look", () => {
  const polls = simulate((index) => (index < 2 ? 150 : 1));
  expect(new Set(polls.map(({ intervalMs }) => intervalMs))).toEqual(new Set([10_000]));
  expect(Math.max(...polls.map(({ kept }) => kept))).toBe(360);
});

test("a hundred repos stretch the interval", () => {
  expect(simulate(() => 5).at(-1)).toMatchObject({ intervalMs: 23_000, isStretched: true });
});

test("whatever a poll costs, no hour uses a fifth of the limit", () => {
  const property = fc.property(fc.integer({ min: 2, max: 400 }), fc.integer({ min: 1, max: 60 }), (points, seconds) => {
    expect(busiestHour(simulate(() => points, seconds * 1000))).toBeLessThan(0.2);
  });
  fc.assert(property, { seed: 1, numRuns: 25 });
});

test("failed polls back off, but to no more than a minute", () => {
  const waits = [1, 2, 3, 4, 2000].map((failures) => planPace([], failures, 10_000, 0).intervalMs);
  expect(waits).toEqual([10_000, 20_000, 40_000, 60_000, 60_000]);
});

test("a query costs what its reply says, against the limit that the reply names", () => {
  const spending = new RateLimitUse();
  spending.add("http://api.test/graphql", new Headers({ "x-ratelimit-limit": "1000" }), {
    data: { rateLimit: { cost: 51 } },
  });
  spending.add("http://api.test/repos/acme/app/labels", new Headers(), {});
  expect([spending.take(), spending.take()]).toEqual([51 / 1000, 0]);
});

test("quiet hours are read on the owner's clock, across midnight", () => {
  const quiet = { kind: "range", start: 22 * 60, end: 7 * 60 };
  const at = (time) => isQuiet(Date.parse(`2026-07-01T${time}+02:00`), quiet, "Europe/Berlin");
  expect(["21:59", "22:00", "00:30", "06:59", "07:00"].map(at)).toEqual([false, true, true, true, false]);
});
