import { expect, test } from "vitest";
import { ciRound, mergeRound, removedRound, rerunRound } from "../../src/model/feedback.ts";
import { reviewItemsOf } from "./review-items.ts";
import {
  BASE,
  checkRow,
  fails,
  HEAD,
  handled,
  issue,
  job,
  labelled,
  MINUTE,
  NOW,
  posts,
  pull,
  type Row,
  ready,
  saying,
  says,
  unlabelled,
} from "./snapshot.ts";

const ci = (kind, fields = {}) => ({ ci: { kind, ...fields } });
const noResult = (cause, why = "") => ci("no-result", { cause, names: ["test"], why });
const red = ci("failed", { signature: "same", failures: [{ name: "test", output: "Error" }] });
const lateFor = (minutes) => ({ headLateSince: NOW - minutes * MINUTE, mergeable: "UNKNOWN", ...ci("summary-only") });

test.for<Row>([
  [
    "cancelled",
    [pull(11, noResult("cancelled"))],
    "#11 ci-no-result",
    saying("was cancelled. To get a result, [run it again]"),
  ],
  ["waiting for approval", [pull(11, noResult("action-required"))], "#11 ci-no-result", saying("approve it")],
  ["stale", [pull(11, noResult("stale"))], "#11 ci-no-result", saying("never reported back")],
  ["without steps", [pull(11, noResult("not-started"))], "#11 ci-not-started", saying("minutes may be used up")],
  [
    "with GitHub's words as text",
    [pull(11, noResult("not-started", "Pay @all"))],
    "#11 ci-not-started",
    saying("`Pay @all`"),
  ],
  ["with a broken workflow", [pull(11, noResult("startup-failure"))], "#11 ci-not-started"],
  [
    "but a comment goes on",
    [pull(11, noResult("not-started"), says("Why?"))],
    "revise #11, #11 ci-not-started",
    { feedback: { failures: [] } },
  ],
  [
    "red after its second run",
    [pull(11, red, handled(ciRound(HEAD, "same"), rerunRound(HEAD)))],
    "#11 ci-repeats",
    saying("run again"),
  ],
])("a check is held: %s", checkRow);

test.for<Row>([
  ["is waited for", [pull(11, lateFor(14))], "#11 head-late"],
  ["and then reported", [pull(11, lateFor(15))], "#11 github-stuck"],
  [
    "holds no comment",
    [pull(11, lateFor(1), says("Why?"))],
    "revise #11, #11 head-late",
    { feedback: { conflict: null } },
  ],
])("a late head %s", checkRow);

const LABEL = "needs-attention";
const post = (round, fields = {}) => posts({ parks: "needs_attention", settles: [round], ...fields });
const [forCi, forConflict] = [ciRound(HEAD, "same"), mergeRound("conflict", HEAD, BASE)];
const parked = (round, ...steps) => pull(11, post(round), labelled(LABEL), handled(round), ...steps);
const STAYS = "#11 needs-attention";

test.for<Row>([
  ["goes when CI is green", [parked(forCi)], "unpark #11"],
  ["goes when the conflict is resolved", [parked(forConflict, ci("running"))], "unpark #11"],
  ["goes after a second parking too", [parked(forCi, post(forConflict))], "unpark #11"],
  ["goes when removed commits are rebased away", [parked(removedRound("older"))], "unpark #11"],
  ["stays while they are there", [parked(removedRound(HEAD), { holdsRemovedCommits: true })], "#11 removed-commits"],
  ["stays while CI runs", [parked(forCi, ci("running"))], STAYS],
  ["stays while there is no check", [parked(forCi, ci("not-started-yet"))], STAYS],
  ["stays while CI is red", [parked(forCi, red)], "#11 ci-repeats"],
  ["stays if CI was cancelled", [parked(forCi, noResult("cancelled"))], "#11 ci-no-result"],
  ["stays while it conflicts", [parked(forConflict, { mergeable: "CONFLICTING" })], "#11 conflict-unresolved"],
  ["stays while that is unknown", [parked(forConflict, { mergeable: "UNKNOWN" })], "#11 mergeable-unknown"],
  [
    "stays after a failed merge of a mended base",
    [parked(mergeRound("merge", HEAD, BASE), ci("base-mended", { names: ["test"] }))],
    "#11 ci-base-fails",
  ],
  ["stays for another cause", [pull(11, fails)], STAYS],
  [
    "stays while a comment is unanswered",
    [pull(11, says("Why?"), post(forCi, { open: ["11.1"] }), labelled(LABEL), handled(forCi, "11.1"))],
    STAYS,
  ],
  ["stays if the owner applied it first", [pull(11, labelled(LABEL), post(forCi))], STAYS],
  ["stays if the owner applied it again", [parked(forCi, unlabelled(LABEL), labelled(LABEL))], STAYS],
  ["stays if someone else applied it", [pull(11, post(forCi), labelled(LABEL, "colleague"))], STAYS],
])("ralph's needs-attention on a pull request %s", checkRow);

const readyUnseen = (minutes) => ({ labels: [LABEL, "ready"], updatedAt: NOW - minutes * MINUTE });

test.for<Row>([
  ["is waited for", [issue(1, ready, fails, readyUnseen(1))], "#1 timeline-late"],
  ["and then reported", [issue(1, ready, fails, readyUnseen(15))], "#1 github-stuck", saying("apply it again")],
  [
    "also after a finished job",
    [issue(1, ready, posts({ trigger: "1.1" }), unlabelled("ready"), { labels: ["ready"], updatedAt: NOW })],
    "#1 timeline-late",
  ],
])("a label that the timeline lacks %s", checkRow);

const unreadable = (number, issue) => ({ everyRepo: { unreadable: [{ number, issue, error: "It broke." }] } });
const ELSEWHERE = "acme/site#11 unreadable";

test.for<Row>([
  [
    "holds its issue, and no other",
    [issue(1, ready), issue(2, ready), unreadable(11, 1)],
    `implement #2, #11 unreadable, ${ELSEWHERE}`,
  ],
  ["leaves an unfinished job to go on", [job(1), unreadable(11, 1)], `resume #1, ${ELSEWHERE}`],
])("an unreadable pull request %s", checkRow);

test.for([
  ["green", {}, "quick", []],
  ["no CI anywhere", ci("none", { isExpected: false }), "quick", []],
  ["a red summary whose failure was superseded", { checks: "FAILURE" }, "quick", []],
  [
    "a history that git could not read",
    { holdsRemovedCommits: null },
    "care",
    ["its history could not be compared with the base's"],
  ],
  ["no check yet", ci("not-started-yet"), "care", ["CI has not started yet"]],
  ["no check for good", ci("none", { isExpected: true }), "care", ["CI has not run"]],
  ["running", ci("running"), "care", ["CI is running"]],
  ["cancelled under a green summary", { checks: "SUCCESS", ...noResult("cancelled") }, "care", ["CI was cancelled"]],
  ["unknown mergeability", { mergeable: "UNKNOWN" }, "care", ["GitHub has not said whether it conflicts"]],
  ["a late head", lateFor(1), "care", ["GitHub does not show the last push yet"]],
  ["a failure that the token cannot see", { checks: "FAILURE", ...ci("summary-only") }, "wait", ["CI is red"]],
  [
    "a conflict that only GitHub sees",
    { mergeable: "CONFLICTING", baseQuietSince: NOW },
    "wait",
    ["conflicts with the base"],
  ],
] as const)("the review plan with %s", ([, fields, group, reasons]) => {
  expect(reviewItemsOf([pull(11, fields)])).toMatchObject([{ group, reasons }]);
});
