import { expect, test } from "vitest";
import { planStats } from "../../../src/report/stats/plan-stats.ts";
import { renderStats } from "../../../src/report/stats/render-stats.ts";

const pull = {
  ...{ repo: "acme/app", openedIn: "2026-03-09", msToMerge: null, revisions: 0, spent: null, points: null },
  ...{ group: "quick", wasRevised: false, reviewMs: null },
};

test("stats average over what was merged, and leave out what is not known", () => {
  const merged = (hours, more) => ({ ...pull, state: "MERGED", msToMerge: hours * 3_600_000, ...more });
  const pulls = [
    merged(2, { spent: { ms: 600_000, usd: 1 }, points: 0.5, reviewMs: 120_000 }),
    merged(3, { spent: { ms: 1_200_000, usd: 4 }, revisions: 3, group: "care", wasRevised: true, reviewMs: 720_000 }),
    merged(40, { repo: "acme/site", group: "unknown" }),
    { ...pull, state: "CLOSED", spent: { ms: 1, usd: 99 }, reviewMs: 999_000 },
    { ...pull, state: "OPEN", openedIn: "2026-03-11", group: "wait", wasRevised: true },
  ];
  const job = (attention) => ({
    repo: "acme/app",
    asked: !attention,
    attention,
    spent: { ms: 60_000, usd: 2, points: 1 },
  });
  const jobs = [null, "blocked", "timeout", "timeout"].map(job);
  const stats = planStats({ pulls, jobs }, ["acme/app", "acme/site"], ["2026-03-09", "2026-03-10", "2026-03-11"]);
  expect(renderStats(stats, "7d")).toBe(`The last 7d
  Pull requests     5 opened: 3 merged, 1 closed, 1 waiting
  Merged unrevised  67% (no further push by ralph)
  Per merged PR     1 revision, 15 agent minutes, $2.50, 0.5 points
  Review time       ~7 min per merged PR (an estimate, from 2 of 3)
  PR to merge       3h (median)
  All jobs          4 agent minutes, $8.00, 4 points
  Questions asked   1
  Needs attention   2 × timeout
                    1 × blocked

  First shown as  Merged as is  Merged revised  Closed  Waiting  Review
  quick           1             0               1       0        ~2 min (1 PR)
  care            0             1               0       0        ~12 min (1 PR)
  wait            0             0               0       1        –
  not recorded    1             0               0       0        –
  Review time is estimated from gaps of up to 30 min between your actions.

  Repo       Opened  Merged  Closed  Waiting  Unrevised  Per PR  To merge
  acme/app   4       2       1       1        50%        $2.50   2h 30m
  acme/site  1       1       0       0        100%       –       1d 16h

Opened each night (█ merged, ▒ waiting, x closed)
  Mon 09 Mar  ██████xx 4
  Tue 10 Mar  0
  Wed 11 Mar  ▒▒ 1`);
});

test.each([
  ["nothing was merged", "OPEN", 60_000, null, /Review time +–\n/],
  ["no time is known", "MERGED", null, null, /Review time +– \(too few actions in one sitting for an estimate\)/],
  ["it took seconds", "MERGED", 6000, 0.1, /Review time +<1 min per merged PR \(an estimate, from 1 of 1\)/],
])("the review time when %s", (_, state, reviewMs, minutes, line) => {
  const stats = planStats({ pulls: [{ ...pull, state, reviewMs }], jobs: [] }, ["acme/app"], []);
  expect(stats.review_estimate.minutes_per_merged).toBe(minutes);
  expect(renderStats(stats, "7d")).toMatch(line);
  expect(renderStats(stats, "7d")).not.toContain("not recorded");
});
