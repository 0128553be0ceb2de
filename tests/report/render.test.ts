import { visit } from "unist-util-visit";
import { expect, test } from "vitest";
import { parseEntries } from "../../src/posts/post.ts";
import { renderBoard } from "../../src/report/board/render-board.ts";
import { renderDigest } from "../../src/report/digest/render-digest.ts";
import { planReview } from "../../src/report/merge-order/plan-review.ts";
import { renderReviewText } from "../../src/report/merge-order/render-terminal.ts";
import { planStats } from "../../src/report/stats/plan-stats.ts";
import { renderStats } from "../../src/report/stats/render-stats.ts";
import { parseMarkdown } from "../../src/text/parse.ts";
import { REPOS, sampleRepo } from "./sample-review.ts";

const AWKWARD = "@everyone Fixes #9 | </details> <!-- ralph:entry 1 --> ![x](y) \u001b[31m";
const digest = (review, more = {}) =>
  renderDigest({
    ...{ night: "2026-03-09", previous: null, events: [], holds: [], ending: "done.", usage: null, unconfined: [] },
    ...{ review: { questions: [], repos: [], failures: [], ...review }, ...more },
  });
const opened = (number) => ({
  key: `job-${number}`,
  event: { kind: "opened", repo: "acme/app", number, title: `Issue ${number}`, link: null, text: "", notes: [] },
});

test("sixty pull requests in five repos are all linked, and fold into a few screens", () => {
  const repos = REPOS.map((repo) => sampleRepo(repo, 12));
  const text = digest({ repos });
  for (const { url } of repos.flatMap(({ items }) => items)) expect(text).toContain(`(${url})`);
  const inSight = text.split("\n").filter((line) => /^(#|<details><summary><b>)/.test(line));
  expect(inSight).toHaveLength(1 + 4 + 4 * 5);
});

test("a plan too long for a comment is shortened, and the digest keeps its end", () => {
  const text = digest({ repos: REPOS.map((repo) => sampleRepo(repo, 200)) }, { events: [opened(1)] });
  expect(text).toMatch(/more; see `ralph review`.*Issue 1 .*Run ended: done\.$/s);
});

test("folded entries are carried over into the night's next digest, once each", () => {
  const events = [1, 2, 3, 4, 5, 6].map(opened);
  const text = digest(
    {},
    { previous: { entries: parseEntries(digest({}, { events })), gate: null }, events: [opened(6), opened(7)] },
  );
  expect(text).toContain("<summary>7 opened</summary>");
  expect(text.match(/Issue \d/g)).toEqual([1, 2, 3, 4, 5, 6, 7].map((number) => `Issue ${number}`));
});

test("titles and questions stay text in the digest, the board and the terminal", () => {
  const entry = { repo: "acme/app", number: 1, url: "https://h/1", title: AWKWARD, text: AWKWARD, detail: "Waits." };
  const review = { questions: [entry], repos: [sampleRepo("acme/app", 6, [AWKWARD])], failures: [] };
  const board = renderBoard({ running: [entry], queue: [entry], holds: [entry], questions: [entry], usage: null });
  for (const markdown of [digest(review), board]) {
    expect(markdown).not.toMatch(/@everyone|Fixes #9|<!-- ralph:entry/);
    visit(parseMarkdown(markdown), "listItem", (item) => {
      visit(item, ({ type }) => void expect(["html", "image"]).not.toContain(type));
    });
  }
  expect(renderReviewText(review)).not.toContain("\u001b");
});

test.each([
  [{}, "quick", []],
  [{ verified: false }, "care", ["not verified"]],
  [{ checks: "pending" }, "care", ["CI is running"]],
  [{ checks: "none" }, "care", ["CI has not run"]],
  [{ checks: "red" }, "wait", ["CI is red"]],
  [{ blocker: "is a draft" }, "wait", ["is a draft"]],
])("a small pull request with %o is put in %s", (state, group, reasons) => {
  const [first, second] = sampleRepo("acme/app", 6).items;
  const survey = { base: "base", changes: [first.change, second.change], collisions: { withBase: [], pairs: [] } };
  const { items } = planReview({ pulls: [{ ...first, ...state }, second], survey, verdict: null, refused: [] });
  expect(items.find(({ number }) => number === first.number)).toMatchObject({ group, reasons });
});

test("an order that has not been verified as a whole says so", () => {
  const repo = { ...sampleRepo("acme/app", 6), together: { kind: "unknown", failures: [] } };
  expect(digest({ repos: [repo] })).toContain("merge cleanly in order, but have not been verified together.");
});

test("a culprit is cleared when its partner changes, also if the base has moved", () => {
  const [partner, culprit] = sampleRepo("acme/app", 6).items;
  const survey = { base: "new", changes: [partner.change, culprit.change], collisions: { withBase: [], pairs: [] } };
  const breakages = [{ culprit, partner: { ...partner, head: "earlier" }, suspects: [culprit.number], output: "" }];
  const verdict = { base: "old", together: { kind: "checked", passed: [], breakages } };
  expect(planReview({ pulls: [partner, culprit], survey, verdict, refused: [] }).together.failures).toEqual([]);
});

test("stats average over what was merged, and leave out what is not known", () => {
  const pull = { repo: "acme/app", openedIn: "2026-03-09", msToMerge: null, revisions: 0, spent: null, points: null };
  const merged = (hours, more) => ({ ...pull, state: "MERGED", msToMerge: hours * 3_600_000, ...more });
  const pulls = [
    merged(2, { spent: { ms: 600_000, usd: 1 }, points: 0.5 }),
    merged(3, { spent: { ms: 1_200_000, usd: 4 }, revisions: 3 }),
    merged(40, { repo: "acme/site" }),
    { ...pull, state: "CLOSED", spent: { ms: 1, usd: 99 } },
    { ...pull, state: "OPEN", openedIn: "2026-03-11" },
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
  Merged unrevised  67%
  Per merged PR     1 revision, 15 agent minutes, $2.50, 0.5 points
  PR to merge       3h (median)
  All jobs          4 agent minutes, $8.00, 4 points
  Questions asked   1
  Needs attention   2 × timeout
                    1 × blocked

  Repo       Opened  Merged  Closed  Waiting  Unrevised  Per PR  To merge
  acme/app   4       2       1       1        50%        $2.50   2h 30m
  acme/site  1       1       0       0        100%       –       1d 16h

Opened each night (█ merged, ▒ waiting, x closed)
  Mon 09 Mar  ██████xx 4
  Tue 10 Mar  0
  Wed 11 Mar  ▒▒ 1`);
});
