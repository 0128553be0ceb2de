import { expect, test } from "vitest";
import { planEarlyEnd } from "../../src/plan/plan-publication.ts";
import { renderPost } from "../../src/posts/post.ts";
import { build, issue, labelled, pull, ready, unlabelled } from "./snapshot.ts";

const [repo] = build([]).snapshot.repos;
const ASKED = { kind: "asked" };
const closed = issue(1, ready, { isOpen: false });
const dropped = (why) => ({ kind: "withdrawn", why });

const implementing = (stage) => ({
  ...{ id: "job", stage, branch: { pull: null } },
  spec: { kind: "implement", issue: 1, trigger: "1.1", approval: "1.1" },
});
const pushing = implementing({ kind: "push" });
const announcing = implementing({ kind: "announce", outcome: ASKED });
const revising = { ...pushing, spec: { kind: "revise", issue: 1 }, branch: { pull: { number: 11 } } };

test.for([
  ["goes on while its issue is ready", pushing, issue(1, ready), [], null],
  ["ends when its issue is closed", pushing, closed, [], dropped("the issue was closed")],
  ["ends when its issue is gone", pushing, null, [], dropped("the issue was deleted or moved")],
  ["ends without `ready`", pushing, issue(1, ready, unlabelled("ready")), [], dropped("`ready` was taken off")],
  ["ends under `backlog`", pushing, issue(1, ready, labelled("backlog")), [], dropped("`backlog` was applied")],
  [
    "still reports a pull request that it has opened",
    pushing,
    closed,
    [pull(11, { body: renderPost({ key: "job" }, "") })],
    null,
  ],
  ["still reports after taking `ready` off itself", announcing, issue(1, ready, unlabelled("ready")), [], null],
  ["keeps its outcome if nobody waits for the report", announcing, closed, [], ASKED],
  [
    "ends when its pull request is merged",
    revising,
    issue(1),
    [pull(11, { state: "MERGED" })],
    dropped("the pull request was merged"),
  ],
])("a job that waits %s", ([, job, issue, pulls, expected]) => {
  expect(planEarlyEnd(job, { issue, pulls }, repo)).toEqual(expected);
});
