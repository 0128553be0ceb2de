import { test } from "vitest";
import { ciRound, copilotRound, mergeRound } from "../../src/model/feedback.ts";
import {
  asks,
  BASE,
  COPILOT,
  checkRow,
  commentsInline,
  fails,
  HEAD,
  handled,
  MINUTE,
  NOW,
  posts,
  pull,
  type Row,
  reviews,
  saying,
  says,
  thumbsUp,
} from "./snapshot.ts";

const withFeedback = (feedback) => ({ feedback });
const withItems = (...texts) => withFeedback({ items: texts.map((text) => ({ text })) });
const leftOpen = [says("First"), posts({ open: ["11.1"] }), handled("11.1")];
const saidAt = (createdAt) => [pull(11, says("First", "owner", { createdAt })), { burstMs: MINUTE }];

test.for<Row>([
  ["none", [pull(11)], ""],
  ["a comment", [pull(11, says("Why?"))], "revise #11", withFeedback({ fromOwner: true, settles: ["11.1"] })],
  [
    "all three places at once",
    [pull(11, commentsInline(["Inline"]), reviews("CHANGES_REQUESTED", "Review"), says("Comment"))],
    "revise #11",
    withItems("Comment", "Review", "Inline"),
  ],
  ["one that is dealt with", [pull(11, says("Why?"), handled("11.1"))], ""],
  ["a resolved thread", [pull(11, commentsInline(["Never mind"], "owner", { isResolved: true }))], ""],
  ["an approval and a dismissed review", [pull(11, reviews("APPROVED", "Good"), reviews("DISMISSED", "Bad"))], ""],
  ["a bot, a stranger and ralph", [pull(11, says("Hi", "deploy[bot]"), says("Hi", "stranger"), posts())], ""],
  ["a quote of ralph", [pull(11, says("> 🤖 ralph (nightly loop)\n\nNo"))], "revise #11"],
  ["someone of unknown rights", [pull(11, says("Why?"), says("Hi", "newcomer"))], "#11 trust-unknown"],
  ["one left open starts nothing", [pull(11, ...leftOpen)], ""],
  ["but joins the next", [pull(11, ...leftOpen, says("Second"))], "revise #11", withItems("First", "Second")],
  ["a question waits", [pull(11, asks, { mergeable: "CONFLICTING" })], "#11 needs-decision"],
  ["a reply answers it", [pull(11, asks, says("Red"))], "revise #11", withItems("Red")],
  ["so does a 👍", [pull(11, asks, thumbsUp())], "revise #11", withFeedback({ settles: ["+1:11.1"] })],
  ["only once", [pull(11, asks, thumbsUp(), handled("+1:11.1"))], "#11 needs-decision"],
  ["and not a stranger's", [pull(11, asks, thumbsUp("stranger"))], "#11 needs-decision"],
  ["a failure waits", [pull(11, fails)], "#11 needs-attention", saying("take `needs-attention` off")],
  ["the daemon waits for more", saidAt(NOW - MINUTE + 1), "#11 more-comments"],
  ["for a minute", saidAt(NOW - MINUTE), "revise #11"],
  ["and not for a clock that is behind", saidAt(NOW + 60 * MINUTE), "revise #11"],
])("comments: %s", checkRow);

const finds = (...findings) => commentsInline(findings, COPILOT);
const twoRounds = handled(copilotRound("a"), copilotRound("b"));

test.for<Row>([
  ["an overview is no round", [pull(11, reviews("COMMENTED", "No comments.", COPILOT))], ""],
  [
    "a review is one round",
    [pull(11, finds("A", "B"))],
    "revise #11",
    withFeedback({ fromOwner: false, settles: ["11.1.1", "11.1.2", copilotRound("11.1")] }),
  ],
  [
    "two of three reviews",
    [pull(11, finds("A"), finds("B"), finds("C"))],
    "revise #11, #11 copilot-cap",
    withItems("A", "B"),
  ],
  ["a third round", [pull(11, finds("C"), twoRounds)], "#11 copilot-cap", saying("Copilot has had its 2 rounds")],
  [
    "a round that began goes on",
    [pull(11, finds("B"), handled(copilotRound("a"), copilotRound("11.1")))],
    "revise #11",
  ],
  [
    "the owner is never capped, and brings no third round along",
    [pull(11, finds("THIRD-ROUND"), twoRounds, says("One more thing"))],
    "revise #11, #11 copilot-cap",
    withItems("One more thing"),
  ],
  ["turned off, it holds nothing", [pull(11, finds("A")), { config: "review: { copilot_rounds: 0 }" }], ""],
  ["it answers no question", [pull(11, asks, finds("A"))], "#11 needs-decision"],
])("Copilot: %s", checkRow);

const red = (fields = {}) => ({
  ci: { kind: "failed", signature: "same", failures: [{ name: "test", output: "Error", ...fields }] },
});
const ci = (kind, fields = {}) => ({ ci: { kind, names: ["test"], ...fields } });
const pending = (...running) => ci("failed-waiting", { running, patienceMs: 120 * MINUTE });
const triedHere = handled(ciRound(HEAD, "same"));
const triedTwice = handled(ciRound("first", "a"), ciRound("second", "b"));
const fixesCi = withFeedback({ failures: [{ name: "test" }], settles: [ciRound(HEAD, "same")], fromOwner: false });

test.for<Row>([
  ["a failure gets a round", [pull(11, red())], "revise #11", fixesCi],
  ["checks still run", [pull(11, pending("lint"))], "#11 ci-pending", saying("waits up to 2h for `lint`")],
  ["the base's still run", [pull(11, pending())], "#11 ci-pending", saying("the base's result")],
  ["a comment does not wait for them", [pull(11, pending("lint"), says("Why?"))], "revise #11, #11 ci-pending"],
  ["unreadable", [pull(11, ci("unreadable"))], "#11 ci-unreadable"],
  ["the base fails too", [pull(11, ci("base-fails"))], "#11 ci-base-fails"],
  [
    "a mended base is merged in by git",
    [pull(11, ci("base-mended"))],
    "revise #11, #11 ci-base-fails",
    withFeedback({ conflict: { mayUseAgent: false } }),
  ],
  ["once", [pull(11, ci("base-mended"), handled(mergeRound("merge", HEAD, BASE)))], "#11 ci-base-fails"],
  ["one try for a commit", [pull(11, red(), triedHere)], "#11 ci-repeats", saying("its try at this commit")],
  [
    "a reply takes it up again",
    [pull(11, red(), triedHere, fails, says("Again"))],
    "revise #11",
    withFeedback({ failures: [{ name: "test" }] }),
  ],
  [
    "the same failure again",
    [pull(11, red(), handled(ciRound("first", "same")))],
    "#11 ci-repeats",
    saying("same way"),
  ],
  ["which only a log shows", [pull(11, red({ lacksLog: true }), handled(ciRound("first", "same")))], "revise #11"],
  ["another failure", [pull(11, red(), handled(ciRound("first", "other")))], "revise #11", fixesCi],
  ["a third round", [pull(11, red(), triedTwice)], "#11 ci-cap", saying("its 2 rounds (`review.ci_rounds`)")],
  ["under a higher cap", [pull(11, red(), triedTwice), { config: "review: { ci_rounds: 3 }" }], "revise #11"],
  [
    "a conflict comes first",
    [pull(11, red(), { mergeable: "CONFLICTING" })],
    "revise #11",
    withFeedback({ failures: [] }),
  ],
])("CI: %s", checkRow);

const conflicted = (...steps) => pull(11, { mergeable: "CONFLICTING" }, ...steps);
const movedAgo = (minutes) => ({ baseQuietSince: NOW - minutes * MINUTE });
const merges = (mayUseAgent) => withFeedback({ conflict: { mayUseAgent } });
const threeRounds = ["a", "b", "c"].map((base) => mergeRound("conflict", HEAD, base));
const tried = (kind, ...earlier) => handled(mergeRound(kind, HEAD, BASE), ...earlier);
const capped = tried("unmerged", ...threeRounds);

test.for<Row>([
  ["not known yet", [pull(11, { mergeable: "UNKNOWN" })], "#11 mergeable-unknown"],
  ["the base just moved", [conflicted(movedAgo(14))], "#11 base-settling", saying("quiet for 15m")],
  ["the base is quiet", [conflicted(movedAgo(15))], "revise #11", merges(true)],
  ["--now does not wait for that", [conflicted(movedAgo(1)), { forcedAt: NOW }], "revise #11"],
  [
    "nor does a comment",
    [conflicted(movedAgo(1), says("Why?"))],
    "revise #11, #11 base-settling",
    withFeedback({ conflict: null }),
  ],
  ["the base is gone", [conflicted({ baseTip: null })], ""],
  ["one try for a pair of tips", [conflicted(tried("conflict"))], "#11 conflict-unresolved"],
  ["also if git made it", [conflicted(tried("merge"))], "#11 conflict-unresolved"],
  ["a new head gets another", [conflicted(tried("conflict"), { head: "new" })], "revise #11", merges(true)],
  ["so does a reply", [conflicted(tried("conflict"), asks, says("Both"))], "revise #11", merges(true)],
  ["at the cap git tries alone", [conflicted(handled(...threeRounds))], "revise #11", merges(false)],
  ["and then it is the owner's", [conflicted(capped)], "#11 conflict-cap", saying("has had its 3 rounds")],
  [
    "until the cap is raised",
    [conflicted(capped), { config: "review: { conflict_rounds: 4 }" }],
    "revise #11",
    merges(true),
  ],
])("conflicts: %s", checkRow);
