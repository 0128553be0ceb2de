import { visit } from "unist-util-visit";
import { expect, test } from "vitest";
import { parseEntries } from "../../src/posts/post.ts";
import { renderBoard } from "../../src/report/board/render-board.ts";
import { renderDigest } from "../../src/report/digest/render-digest.ts";
import { planReview } from "../../src/report/merge-order/plan-review.ts";
import { renderGist } from "../../src/report/merge-order/render-review.ts";
import { renderReviewText } from "../../src/report/merge-order/render-terminal.ts";
import { parseMarkdown } from "../../src/text/parse.ts";
import { REPOS, sampleRepo } from "./sample-review.ts";

const AWKWARD = "@everyone Fixes #9 | </details> <!-- ralph:entry 1 --> ![x](y) \u001b[31m";
const digest = (review, more = {}) =>
  renderDigest({
    ...{ night: "2026-03-09", previous: null, events: [], holds: [], ending: "done.", usage: null, unconfined: [] },
    ...{ repoUrl: "https://h/acme/app", review: { questions: [], repos: [], failures: [], ...review }, ...more },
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
  const board = renderBoard({
    running: [entry],
    queue: [entry],
    holds: [entry],
    questions: [entry],
    reviews: [{ ...entry, pulls: [entry, entry] }],
    usage: null,
  });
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

test("a few lines in many files are not called large", () => {
  const [first] = sampleRepo("acme/app", 6).items;
  const changes = [{ ...first.change, size: { files: 6, additions: 10, deletions: 0 } }];
  const survey = { base: "base", changes, collisions: { withBase: [], pairs: [] } };
  const [item] = planReview({ pulls: [first], survey, verdict: null, refused: [] }).items;
  expect([item.group, item.reasons, renderGist(item)]).toEqual(["care", ["6 files"], "+10 −0, 6 files"]);
});
