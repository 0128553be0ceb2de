import { expect, test } from "vitest";
import { readingFromEvent } from "../../src/agent/api/session.ts";
import { unreadable } from "../../src/agent/api/usage.ts";
import { resolveConfig } from "../../src/config/config.ts";
import { databaseLostAt } from "../../src/store/database.ts";
import { MIGRATIONS } from "../../src/store/migrations.ts";
import { openSqlite } from "../../src/system/sqlite.ts";
import { checkGate, closeGate, forgetTrouble, noteSuccess, peekGate } from "../../src/usage/gate.ts";
import { recordCost, startMeter } from "../../src/usage/ledger.ts";
import {
  inspectUsage,
  readNightUsage,
  renderUsage,
  renderUsageJson,
  renderUsageLine,
} from "../../src/usage/summary.ts";

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const START = Date.UTC(2027, 0, 4, 18);
const { signal } = new AbortController();
const open = { kind: "open" };

/** An account, a clock and a store. */
function night(usage = {}, billing = "subscription") {
  const limits = resolveConfig({ usage }, { file: null, timezone: "UTC", expand: String }).usage;
  const span = { id: "monday", start: START, end: START + 24 * HOUR, weekend: false };
  const it = {
    ...{ span, time: START, week: 20, resetsAt: START + 72 * HOUR, other: {}, failure: null, reads: 0 },
    store: openSqlite(":memory:").exec(MIGRATIONS.join("")),
    window: () => ({ percent: it.week, resetsAt: it.resetsAt }),
    async read() {
      it.reads++;
      const rest = { fiveHour: null, models: [], defaultModel: null, extraUsage: false, ...it.other };
      return it.failure ?? { kind: "read", reading: { at: it.time, source: "claude", week: it.window(), ...rest } };
    },
    question: (more = {}) => ({
      ...{ store: it.store, limits, billing, model: null, night: span, purpose: "new" },
      ...{ now: () => it.time, read: it.read, signal, ...more },
    }),
    check: (more = {}) => checkGate(it.question(more)),
    tonight: () => readNightUsage(it.store, span, limits, billing),
    restart() {
      it.store = openSqlite(it.store.serialize());
    },
    start() {
      const meter = startMeter(it.question());
      return {
        sees(week) {
          it.week = week;
          meter.observe({ kind: "rate-limit", week: it.window(), fiveHour: null, extraUsage: false });
        },
        finish(costUsd = 0) {
          recordCost(it.store, span, costUsd);
          return meter.finish({ read: it.read, signal });
        },
      };
    },
    async attempt(first, ...rest) {
      it.week = first;
      it.restart();
      await it.check();
      const attempt = it.start();
      rest.forEach(attempt.sees);
      return (await attempt.finish()).points;
    },
  };
  return it;
}

test.each([
  [[60, 66, 0, 5], 11],
  [[30, 29, 30, 29], 0],
  [[60, 61, 0, 61, 62], 2],
  [[20, 20.1, 20.2, 20.3], 0.3],
])("a week that reads %j has used %d points", async (weeks, points) => {
  expect(await night().attempt(...weeks)).toBe(points);
});

test("a reset time that wobbles is the same week, and a new week counts from zero", async () => {
  const it = night();
  await it.check();
  const attempt = it.start();
  it.resetsAt += 3000;
  attempt.sees(21);
  it.resetsAt += 168 * HOUR;
  attempt.sees(4);
  expect(await attempt.finish()).toEqual({ points: 5 });
});

test("the owner's use between attempts is left out, and feedback has points of its own", async () => {
  const it = night();
  await it.attempt(20, 26);
  await it.attempt(40, 43);
  expect(await it.check()).toEqual(open);
  await it.attempt(43, 44);
  expect(await it.check()).toMatchObject({ cause: "night", until: it.span.end, failure: false });
  expect(await it.check({ purpose: "feedback" })).toEqual(open);
  expect(renderUsageLine(it.tonight())).toBe("Usage: week 20% → 44% (allowance 10 points).");
  await it.attempt(44, 46);
  expect(await it.check({ purpose: "feedback" })).toMatchObject({ cause: "night" });
  expect(await it.check({ night: { ...it.span, id: "tuesday" } })).toEqual(open);
});

test("an attempt's last reply counts, even when the reading after it fails", async () => {
  const it = night();
  await it.check();
  const attempt = it.start();
  Object.assign(it, { week: 30, failure: unreadable("Throttled.") });
  await attempt.finish();
  it.failure = null;
  expect(await it.check()).toMatchObject({ cause: "night" });
});

test("overlapping attempts count once, and a kill loses nothing", async () => {
  const it = night();
  await it.check();
  const [one, other] = [it.start(), it.start()];
  one.sees(23);
  other.sees(23);
  await one.finish();
  other.sees(25);
  it.restart();
  Object.assign(it, { week: 50, time: START + HOUR });
  await it.check();
  expect(it.tonight().points).toBe(5);
});

test("a threshold is remembered until its reset or for an hour, unless the owner raises it", async () => {
  const it = night();
  it.other = { fiveHour: { percent: 81, resetsAt: START + 20 * MINUTE } };
  expect(await it.check()).toMatchObject({ cause: "five-hour", until: START + 20 * MINUTE });
  Object.assign(it, { time: START + 20 * MINUTE, other: {}, week: 71 });
  const closed = await it.check();
  expect(closed).toMatchObject({ cause: "week", until: it.time + HOUR });
  it.time += 59 * MINUTE;
  expect(await it.check()).toEqual(closed);
  expect(it.reads).toBe(2);
  expect(await it.check({ limits: { ...it.question().limits, week_percent: 71 } })).toEqual(open);
});

test("a model's own window holds that model alone", async () => {
  const it = night();
  it.other = { models: [{ model: "opus", percent: 90, resetsAt: null }], defaultModel: "claude-opus-5-6" };
  expect(await it.check()).toMatchObject({ cause: "model" });
  expect(await it.check({ model: "sonnet" })).toEqual(open);
});

test("paid extra usage closes the gate", async () => {
  const it = night();
  it.other = { extraUsage: true };
  expect(await it.check()).toMatchObject({ cause: "extra-usage", failure: false });
});

test("unreadable usage backs off, says the same each time, and mends itself", async () => {
  const it = night();
  it.failure = unreadable("Throttled.");
  const details = new Set();
  for (; it.time < START + HOUR; it.time += MINUTE) details.add((await it.check()).detail);
  expect([it.reads, details.size]).toEqual([4, 1]);
  expect(peekGate(it.question())).toMatchObject({ cause: "unreadable", failure: true, until: START + 75 * MINUTE });
  Object.assign(it, { failure: null, time: START + 75 * MINUTE });
  expect(await it.check()).toEqual(open);
});

test("an attempt's trouble waits for its reset, or backs off until an attempt works", async () => {
  const it = night();
  const wait = () => closeGate(it.store, "subscription", { cause: "login", until: null }, it.time).until - it.time;
  expect([wait(), wait()]).toEqual([5 * MINUTE, 5 * MINUTE]);
  expect(await it.check()).toMatchObject({ failure: true, detail: expect.stringContaining("ralph login") });
  it.time += HOUR;
  expect(wait()).toBe(10 * MINUTE);
  it.time += HOUR;
  noteSuccess(it.store, "subscription");
  expect(wait()).toBe(5 * MINUTE);
  closeGate(it.store, "subscription", { cause: "plan-limit", until: it.time + 2 * HOUR }, it.time);
  it.time += 119 * MINUTE;
  expect([(await it.check()).cause, it.reads]).toEqual(["plan-limit", 0]);
  forgetTrouble(it.store);
  expect(await it.check()).toEqual(open);
});

test("a database lost tonight spends tonight's allowance only", async () => {
  const it = night();
  databaseLostAt.write(it.store, START);
  expect(await it.check()).toMatchObject({ cause: "night", detail: expect.stringContaining("lost") });
  expect(await it.check({ night: { ...it.span, start: START + 1 } })).toEqual(open);
});

test("with API billing, dollars are the gate", async () => {
  const it = night({ night_usd: 5 }, "api");
  it.failure = unreadable("An API key has no plan usage.");
  await it.start().finish(4);
  expect(await it.check()).toEqual(open);
  await it.start().finish(1.5);
  expect(await it.check()).toMatchObject({ cause: "dollars" });
  expect(renderUsageLine(it.tonight())).toBe("Usage: $5.50 (allowance $5.00).");
});

test("looking at usage shows it against the limits, and records nothing", async () => {
  const it = night();
  const view = await inspectUsage(it.question());
  expect(renderUsage(view)).toBe(
    "Week     20% (limit 70%), resets in 3d\nTonight  0 of 10 points, and 2 more for your feedback\nGate     open\n",
  );
  expect(renderUsageJson(view)).toMatchObject({ week: { percent: 20, limit: 70 }, gate: { open: true } });
  expect(renderUsageLine(it.tonight())).toBeNull();
});

test("trouble with one account leaves the other's gate open", () => {
  const it = night();
  closeGate(it.store, "subscription", { cause: "plan-limit", until: it.time + HOUR }, it.time);
  expect([peekGate(it.question()).kind, peekGate(it.question({ billing: "api" }))]).toEqual(["closed", open]);
});

test.each([
  ["at the plan's limit", true, { cause: "extra-usage", failure: false }],
  ["while the plan has room", false, { cause: "credits", failure: true }],
])("a reply that was paid for %s closes the gate under its own name", async (_name, rejected, gate) => {
  const it = night();
  const event = { kind: "rate-limit", week: it.window(), fiveHour: null, extraUsage: true, rejected };
  it.other = readingFromEvent(event, "probe", it.time);
  expect(await it.check()).toMatchObject(gate);
});

test("work that is billed to credits is tried again after an hour, and in the end once a day", () => {
  const it = night();
  const waits = Array.from({ length: 7 }, () => {
    const before = it.time;
    it.time = closeGate(it.store, "subscription", { cause: "credits", until: null }, before).until;
    return (it.time - before) / HOUR;
  });
  expect(waits).toEqual([1, 2, 4, 8, 16, 24, 24]);
});
