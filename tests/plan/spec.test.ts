import { expect, test } from "vitest";
import { planSpec } from "../../src/plan/plan-spec.ts";
import { APP, asks, issue, MINUTE, planOf, pull, ready, says, thumbsUp } from "./snapshot.ts";

const specOf = (parts) => planSpec(planOf(parts).queue[0]);
const asked = (...steps) => issue(1, ready, asks, ...steps);

test("a new issue's spec has its approval, the comments so far and the configured limits", () => {
  const config = "agent: { model: opus, timeout: 10m, budget_usd: 3 }";
  expect(specOf([issue(1, ready, says("A hint")), { config }])).toEqual({
    ...{ kind: "implement", repoId: "id-of-acme/app", repo: APP, issue: 1 },
    ...{ isPlanOnly: false, maySplit: true, backlogLabel: "backlog" },
    ...{ title: "Title 1", url: "https://github.com/acme/app/issues/1" },
    ...{ trigger: "1.1", approval: "1.1", purpose: "new", seenComments: ["1.2"], feedback: null },
    settings: { model: "opus", effort: null, timeoutMs: 10 * MINUTE, budgetUsd: 3 },
  });
});

test.for([
  ["a title is one visible line", [issue(1, ready, { title: "Two\nli\u200bnes" })], { title: "Two lines" }],
  ["a reply is feedback", [asked(says("yes"))], { trigger: "1.3", approval: "1.1", purpose: "feedback" }],
  ["so is a 👍", [asked(thumbsUp())], { trigger: "+1:1.2", purpose: "feedback" }],
  ["`ready` is new work", [asked(ready)], { trigger: "1.3", approval: "1.3", purpose: "new" }],
  [
    "a revision belongs to the pull request's issue",
    [pull(11, says("One"), says("Two"))],
    { kind: "revise", issue: 1, trigger: "11.1 11.2", purpose: "feedback", feedback: { settles: ["11.1", "11.2"] } },
  ],
  ["a conflict is new work", [pull(11, { mergeable: "CONFLICTING" })], { purpose: "new" }],
  ["an issue that was not read", [pull(11, says("Why?"))], { approval: null, seenComments: null }],
  [
    "a closed one",
    [pull(11, says("Why?")), issue(1, ready, { isOpen: false })],
    { approval: "1.1", seenComments: null },
  ],
])("%s", ([, parts, fields]) => {
  expect(specOf(parts)).toMatchObject(fields);
});
