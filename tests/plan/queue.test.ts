import { test } from "vitest";
import { removedRound } from "../../src/model/feedback.ts";
import {
  asks,
  BACKOFF,
  checkRow,
  fails,
  HEAD,
  handled,
  issue,
  job,
  NOON,
  NOW,
  posts,
  probe,
  pull,
  type Row,
  ready,
  saying,
  says,
  timeOfStep,
} from "./snapshot.ts";

const fresh = issue(1, ready);
const answered = issue(2, ready, asks, says("yes"));
const commented = pull(13, says("Why?"));
const later = { createdAt: timeOfStep(1) };
const interrupted = (...entries) => ({ everyRepo: { interruptedAt: new Map(entries) } });

test.for<Row>([
  [
    "unfinished jobs, the owner's feedback, other revisions, answers, new issues",
    [fresh, answered, pull(14, { mergeable: "CONFLICTING" }), pull(15, says("Why?")), job(26)],
    "resume #26, revise #15, revise #14, implement #2, implement #1",
  ],
  ["labels before feedback", [commented, issue(24, ready, posts({ trigger: "24.1" }))], "relabel #24, revise #13"],
  [
    "oldest first, across repos",
    [issue(1, ready, later), issue(2, ready, { repo: "acme/site" })],
    "implement acme/site#2, implement #1",
  ],
  ["the oldest pull request", [pull(11, says("Why?"), later), commented], "revise #13, revise #11"],
  ["the oldest job", [job(1, { startedAt: NOW }), job(2)], "resume #2, resume #1"],
  ["then by number", [issue(2, ready), fresh], "implement #1, implement #2"],
  [
    "the interrupted last",
    [fresh, answered, commented, interrupted([3, NOW], [2, NOW - 1])],
    "implement #1, implement #2, revise #13",
  ],
  ["but not their unfinished jobs", [fresh, job(2), interrupted([2, NOW])], "resume #2, implement #1"],
  ["a job is its issue's only candidate", [job(1), fresh, pull(11, says("Why?"))], "resume #1"],
  [
    "a revision's job goes by its pull request",
    [job(1, { kind: "revise", pull: { number: 11, url: "" } })],
    "resume #11",
  ],
])("order: %s", checkRow);

const noon = { now: NOON };
const windowOnly = { config: "schedule: { feedback: window }" };
const never = { config: "schedule: { weekdays: never, weekends: never }" };

test.for<Row>([
  ["holds a new issue", [fresh, noon], "#1 window", { detail: "Waits for the window, which opens Wed 18:00." }],
  ["but no answer or feedback", [fresh, answered, commented, noon], "revise #13, implement #2, #1 window"],
  ["unless it is set to", [fresh, answered, commented, noon, windowOnly], "#13 window, #1 window, #2 window"],
  ["never an unfinished job", [job(1), noon, windowOnly], "resume #1"],
  ["--now skips it", [fresh, answered, noon, windowOnly, { forcedAt: NOON }], "implement #2, implement #1"],
  ["may never open", [fresh, never], "#1 window", saying("ralph run --now")],
])("the window: %s", checkRow);

const capOf = (cap) => ({ config: `repos: [{ name: acme/app, review: { max_open_prs: ${cap} } }]` });

test.for<Row>([
  [
    "holds a new issue",
    [fresh, pull(12), capOf(1)],
    "#1 max-open-prs",
    saying("The repo is at its cap of 1 open ralph PR"),
  ],
  ["until one is merged", [fresh, capOf(1)], "implement #1"],
  ["also with --now", [fresh, pull(12), capOf(1), { forcedAt: NOW }], "#1 max-open-prs"],
  ["holds no answer or feedback", [answered, commented, capOf(1)], "revise #13, implement #2"],
  ["nor an issue that has its pull request", [fresh, pull(11), capOf(1)], "implement #1"],
  ["counts each repo alone", [fresh, pull(12, { repo: "acme/site" }), capOf(1)], "implement #1"],
  ["is off at 0", [fresh, pull(12), capOf(0)], "implement #1"],
])("the cap of open pull requests: %s", checkRow);

const armed = pull(11, { autoMerge: true });

test.for<Row>([
  ["holds a revision", [pull(11, { autoMerge: true }, says("And another"))], "#11 auto-merge", saying("acme/app#11")],
  ["holds its issue, and no other", [armed, fresh, issue(2, ready)], "implement #2, #1 auto-merge"],
  ["holds a job before its attempt", [armed, job(1)], "#1 auto-merge"],
  ["and before its push", [armed, job(1, { stage: { kind: "push", push: true } })], "#1 auto-merge"],
  ["but not one with nothing to push", [armed, job(1, { stage: { kind: "push", push: false } })], "resume #1"],
  ["is no hold by itself", [armed], ""],
])("auto-merge: %s", checkRow);

const queued = pull(11, { isInMergeQueue: true });

test.for<Row>([
  [
    "holds a revision",
    [pull(11, { isInMergeQueue: true }, says("One more"))],
    "#11 merge-queue",
    saying("acme/app#11"),
  ],
  ["holds its issue, and no other", [queued, fresh, issue(2, ready)], "implement #2, #1 merge-queue"],
  ["holds a job before its push", [queued, job(1, { stage: { kind: "push", push: true } })], "#1 merge-queue"],
  ["says nothing if nothing is pending", [queued], ""],
])("a merge queue %s", checkRow);

const failingRepo = { everyRepo: { backoff: BACKOFF } };
const failingJob = job(1, { backoff: BACKOFF });

test.for<Row>([
  [
    "a repo's holds all new work",
    [fresh, answered, commented, failingRepo],
    "#13 repo-failing, #1 repo-failing, #2 repo-failing",
  ],
  ["but no unfinished job", [job(1), failingRepo], "resume #1"],
  ["a job's holds only that job", [failingJob, answered], "implement #2, #1 job-failing"],
  ["it names the next try", [failingJob], "#1 job-failing", saying("It failed. The next try is at Tue 20:05")],
  ["it ends", [failingJob, answered, failingRepo, { now: BACKOFF.until }], "resume #1, implement #2"],
  ["--now skips it", [failingJob, answered, failingRepo, { forcedAt: NOW }], "resume #1, implement #2"],
  [
    "but not one from that same run",
    [failingJob, answered, failingRepo, { forcedAt: BACKOFF.at }],
    "#1 job-failing, #2 repo-failing",
  ],
])("a back-off: %s", checkRow);

const issueFailing = { everyRepo: { issueBackoffs: new Map([[1, BACKOFF]]) } };
const REFUSAL = { ...BACKOFF, holdsRepo: true };
const parked = issue(1, ready, fails);
const refused = probe(1, REFUSAL);

test.for<Row>([
  ["before its job holds only that issue", [fresh, answered, issueFailing], "implement #2, #1 job-failing"],
  [
    "that is a refusal holds every other session in the repo",
    [parked, answered, commented, refused],
    "#13 repo-failing, #1 needs-attention, #2 repo-failing",
    saying("the work for acme/app#1 cannot be published"),
  ],
  [
    "that is a refusal is tried again when its wait is over",
    [parked, answered, refused, { now: BACKOFF.until }],
    "resume #1, #1 needs-attention, #2 repo-failing",
  ],
  [
    "that is a refusal gives way to the owner's reply",
    [issue(1, ready, fails, says("Mended")), refused, { now: BACKOFF.until }],
    "implement #1",
  ],
  ["for lack of a right holds the repo", [job(1, { backoff: REFUSAL }), answered], "#1 job-failing, #2 repo-failing"],
])("a failure %s", checkRow);

const purged = (...steps) => pull(11, { holdsRemovedCommits: true }, ...steps);
const known = handled(removedRound(HEAD));

test.for<Row>([
  [
    "is parked, also outside the window",
    [purged(), { now: NOON, config: "schedule: { feedback: window }" }],
    "revise #11",
  ],
  ["is parked once", [purged(known)], "#11 removed-commits"],
  ["gets no conflict round", [purged(known, { mergeable: "CONFLICTING" })], "#11 removed-commits"],
  ["is parked again after a push", [purged(handled(removedRound("older")))], "revise #11"],
  ["answers the owner", [purged(known, says("Why?"))], "revise #11"],
])("a pull request with removed commits %s", checkRow);

test.for(["repo-missing", "repo-archived", "repo-unusable", "repo-unreadable"])(
  "%s holds that repo, and the others go on",
  (reason) => {
    const troubles = [{ repo: "acme/old", isPrivate: true, reason, detail: "Trouble.", fix: null }];
    checkRow([reason, [fresh, { troubles }], `implement #1, acme/old ${reason}`]);
  },
);
