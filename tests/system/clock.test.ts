import { expect, test } from "vitest";
import { resolveConfig } from "../../src/config/config.ts";
import { dropExpired, planPace } from "../../src/run/daemon/plan-pace.ts";
import { readState } from "../../src/status/read-state.ts";
import { modeOf } from "../../src/status/render-state.ts";
import { countInterruption } from "../../src/store/backoffs.ts";
import { MIGRATIONS } from "../../src/store/migrations.ts";
import { daemonState, lastRun } from "../../src/store/progress.ts";
import { forgetVoidPause, readPause, storedPause } from "../../src/store/steering.ts";
import { isWaiting } from "../../src/system/clock.ts";
import { openSqlite } from "../../src/system/sqlite.ts";
import { closeGate, peekGate } from "../../src/usage/gate.ts";
import { recordReading, startMeter } from "../../src/usage/ledger.ts";
import { troubleGate } from "../../src/usage/plan-gate.ts";

const [MINUTE, HOUR, DAY, YEAR] = [60_000, 3_600_000, 86_400_000, 365 * 86_400_000];
const NOW = Date.UTC(2027, 0, 4, 20);
const night = { id: "monday", start: NOW - 2 * HOUR, end: NOW + 22 * HOUR, weekend: false };
const limits = resolveConfig({}, { file: null, timezone: "UTC", expand: String }).usage;

const newStore = () => openSqlite(":memory:").exec(MIGRATIONS.join(""));
const gateOf = (store, now = NOW) =>
  peekGate({ store, limits, billing: "subscription", model: null, night, purpose: "new", now: () => now }).kind;
const reading = (at, percent) => ({
  ...{ at, source: "claude", week: { percent, resetsAt: null } },
  ...{ fiveHour: null, models: [], defaultModel: null, extraUsage: false },
});

test.each([
  ["is under way", HOUR, 2 * HOUR, true],
  ["is over", 0, 2 * HOUR, false],
  ["was set just before a correction of some seconds", 5 * MINUTE + 30_000, 5 * MINUTE, true],
  ["is a week long, and was set before the clock went back an hour", 7 * DAY + HOUR, 7 * DAY, true],
  ["is short, and was set before the clock went back an hour", HOUR + 5 * MINUTE, 5 * MINUTE, false],
  ["was set a year ahead", YEAR + 7 * DAY, 7 * DAY, false],
])("a wait that %s", (_, left, length, holds) => {
  expect(isWaiting(NOW + left, length, NOW)).toBe(holds);
});

test.each([
  ["an outage under a clock a year ahead", YEAR, "outage", null, "open"],
  ["a plan limit with no reset, under a clock three days ahead", 3 * DAY, "plan-limit", null, "open"],
  ["a plan limit under a clock a year ahead", YEAR, "plan-limit", YEAR + HOUR, "open"],
  ["a plan limit under a clock a year behind", -YEAR, "plan-limit", YEAR, "open"],
  ["a real limit of seven days", 0, "plan-limit", 7 * DAY, "closed"],
])("the gate after %s", (_, error, cause, resetsIn, kind) => {
  const store = newStore();
  closeGate(store, "subscription", { cause, until: resetsIn && NOW + resetsIn }, NOW + error);
  expect([gateOf(store), gateOf(store, NOW + 7 * DAY - 1)]).toEqual([kind, kind]);
});

test("a void closure does not keep a new one out", () => {
  const store = newStore();
  for (const now of [NOW + YEAR, NOW]) closeGate(store, "subscription", { cause: "login", until: null }, now);
  expect([gateOf(store), gateOf(store, NOW + HOUR)]).toEqual(["closed", "open"]);
});

test.each([
  ["gate-attempt-trouble", "plan-limit", 7 * DAY, "closed"],
  ["gate-attempt-trouble", "plan-limit", 357 * DAY, "open"],
  ["gate-attempt-trouble:subscription", "crashes", 6 * HOUR, "closed"],
  ["gate-reading-trouble", "unreadable", DAY, "open"],
])("an earlier version's %s for %s, with %d ms left, is %s", (key, cause, left, kind) => {
  const store = newStore();
  const value = JSON.stringify({ gate: troubleGate(cause, NOW + left), failures: 1 });
  store.prepare("INSERT INTO records VALUES (?, ?)").run(key, value);
  expect(gateOf(store)).toBe(kind);
});

test("a reading from the future closes no gate, and puts none of the owner's use down to ralph", () => {
  const store = newStore();
  recordReading(store, night, reading(NOW + YEAR, 75));
  expect(gateOf(store)).toBe("open");
  startMeter({ store, night, now: () => NOW + YEAR });
  expect(recordReading(openSqlite(store.serialize()), night, reading(NOW, 90))).toBe(0);
});

test.each([
  [{ until: NOW + 200 * DAY, lengthMs: 200 * DAY }, true],
  [{ until: NOW + DAY + 2 * HOUR, lengthMs: 2 * HOUR }, false],
  [{ until: NOW + 30 * DAY }, true],
  [{ until: NOW + 357 * DAY }, false],
  [{ until: null }, true],
])("whether the pause %j holds, now and near its end: %s", (pause, holds) => {
  const store = newStore();
  storedPause.write(store, pause);
  expect(readPause(store, NOW) !== null).toBe(holds);
  forgetVoidPause(store, NOW);
  expect(readPause(store, (pause.until ?? NOW) - 1) !== null).toBe(holds);
});

test("a run with its clock ahead does not end a pause", () => {
  const store = newStore();
  storedPause.write(store, { until: NOW + DAY, lengthMs: DAY });
  forgetVoidPause(store, NOW + YEAR);
  expect(readPause(store, NOW)).not.toBeNull();
});

test("a success in the future does not turn an outage into the issue's fault", () => {
  const [store, spec] = [newStore(), { repoId: "R_1", issue: 1 }];
  expect([0, 1, 2].map((hours) => countInterruption(store, spec, NOW + YEAR, NOW + hours * HOUR))).toEqual([1, 1, 1]);
});

test("polls from the future do not slow the daemon", () => {
  const history = dropExpired([{ at: NOW + YEAR, share: 0.5 }], NOW);
  expect(planPace(history, 0, 10_000, NOW).intervalMs).toBe(10_000);
});

test("status shows no wait and no daemon from the future", () => {
  const [store, at] = [newStore(), NOW + YEAR];
  lastRun.write(store, { at, detail: "The gate is closed.", failed: false, heldUntil: at + HOUR });
  daemonState.write(store, { nextPollAt: at, intervalMs: 10_000, isStretched: false, configError: null });
  const stateAt = (now) => readState(store, { state: "no-such-folder" }, now);
  expect([modeOf(stateAt(at)), stateAt(at).daemon]).toMatchObject(["gated", {}]);
  expect([modeOf(stateAt(NOW)), stateAt(NOW).daemon]).toEqual(["idle", null]);
});
