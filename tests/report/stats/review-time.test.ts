import { expect, test } from "vitest";
import { HEADER } from "../../../src/posts/post.ts";
import { planActions } from "../../../src/report/stats/plan-actions.ts";
import { planReviewTimes } from "../../../src/report/stats/plan-review-time.ts";

const MINUTE = 60_000;
const event = (kind, minute, more = {}) => ({ kind, login: "owner", at: minute * MINUTE, ...more });
const review = (minute, ...comments) =>
  event("reviewed", minute, { body: "", comments: comments.map(([at, body]) => ({ at: at * MINUTE, body })) });
const merge = (minute) => [event("merged", minute), event("closed", minute + 1 / 60)];
const [request, cancel] = ["merge-requested", "merge-cancelled"].map((kind) => (minute) => event(kind, minute));

test.each([
  ["a comment", [event("commented", 1, { body: "Why?" })], [1]],
  ["ralph's comment", [event("commented", 1, { body: `${HEADER}\nDone.` })], []],
  ["a quote of ralph's comment", [event("commented", 1, { body: `> ${HEADER}\nNo.` })], [1]],
  ["an approval with no text", [review(1)], [1]],
  ["a review and its inline comments", [review(9, [2, "Here"], [5, "And here"])], [2, 5, 9]],
  ["ralph's reply in a thread", [review(1, [1, `${HEADER}\nDone.`])], []],
  ["a force-push", [event("force-pushed", 1)], []],
  ["a merge, which also closes", merge(1), [1]],
  ["closing, reopening and merging", [event("closed", 1), event("reopened", 2), ...merge(3)], [1, 2, 3]],
  ["auto-merge", [request(1), ...merge(9)], [1]],
  ["auto-merge into a merge queue", [request(1), request(5), cancel(9 - 1 / 60), ...merge(9)], [1]],
  ["a merge by hand after auto-merge was cancelled", [request(1), cancel(2), ...merge(9)], [1, 9]],
  ["a second try at the merge queue", [request(1), cancel(2), request(5), cancel(9), ...merge(9)], [1, 5]],
  ["a close that ended auto-merge", [request(1), event("closed", 2), event("reopened", 3), ...merge(9)], [1, 2, 3, 9]],
])("the actions in %s", (_, events, minutes) => {
  expect(planActions(events).map(({ at }) => at / MINUTE)).toEqual(minutes);
});

/** Actions such as "ann 5", by whom and in which minute. */
const pull = (mergedAt, ...actions) => ({
  mergedAt: mergedAt === null ? null : mergedAt * MINUTE,
  actions: actions.map((it) => it.split(" ")).map(([login, minute]) => ({ login, at: minute * MINUTE })),
});

test.each([
  ["nobody acted", [pull(5)], [null]],
  ["a gap counts for the later action", [pull(9, "ann 9"), pull(0, "ann 0"), pull(2, "ann 2")], [7, null, 2]],
  ["the first of a sitting has more actions", [pull(1, "ann 0", "ann 1"), pull(4, "ann 4")], [null, 3]],
  [
    "the gap is 30 minutes, and then longer",
    [pull(0, "ann 0"), pull(30, "ann 30"), pull(61, "ann 61")],
    [null, 30, null],
  ],
  ["two sittings add up", [pull(null, "ann 0", "ann 600"), pull(602, "ann 5", "ann 602")], [null, 7]],
  ["its merge begins a later sitting", [pull(0, "ann 0"), pull(600, "ann 5", "ann 600")], [null, null]],
  ["two people take turns", [pull(0, "ann 0"), pull(1, "bob 1"), pull(5, "ann 5")], [null, null, 5]],
  ["two people review the same", [pull(null, "ann 0", "bob 1"), pull(5, "bob 3", "ann 5")], [null, 7]],
  ["a remark follows the merge", [pull(0, "ann 0"), pull(2, "ann 2", "ann 600"), pull(604, "ann 604")], [null, 2, 4]],
])("review minutes when %s", (_, pulls, minutes) => {
  const times = planReviewTimes(pulls);
  expect(pulls.map((it) => times.get(it) ?? null)).toEqual(minutes.map((it) => it && it * MINUTE));
});
