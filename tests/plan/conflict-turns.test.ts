import { expect, test } from "vitest";
import { listMergeTargets } from "../../src/model/merge-target.ts";
import { planConflictTurns } from "../../src/plan/plan-conflict-turns.ts";
import { asks, planOf, pull, saying, says } from "./snapshot.ts";

const conflicted = (number, ...steps) => pull(number, { mergeable: "CONFLICTING" }, ...steps);
const [first, second, third] = [conflicted(11), conflicted(12), conflicted(13)];

// Each row has the pull requests, the pairs that collide, and which one waits for which.
test.for([
  ["without a collision nobody waits", [first, second], [], {}],
  ["the newer waits for the older", [second, first], ["11 12"], { 12: 11 }],
  ["the older waits for one that is mergeable", [first, pull(12)], ["11 12"], { 11: 12 }],
  ["but not for a draft", [first, pull(12, { isDraft: true })], ["11 12"], {}],
  ["nor for one that is itself held", [conflicted(11, asks), second], ["11 12"], {}],
  ["nor for one that holds removed commits", [first, pull(12, { holdsRemovedCommits: true })], ["11 12"], {}],
  [
    "which is parked without waiting its turn",
    [conflicted(11, { holdsRemovedCommits: true }), pull(12)],
    ["11 12"],
    {},
  ],
  ["one with feedback goes first", [first, conflicted(12, says("Why?"))], ["11 12"], { 11: 12 }],
  ["one that waits holds up no other", [first, second, third], ["11 12", "12 13"], { 12: 11 }],
  ["two can wait for one", [first, second, third], ["11 12", "11 13"], { 12: 11, 13: 11 }],
  ["another base has its own turns", [pull(11), conflicted(12, { base: "next" })], ["11 12"], {}],
])("%s", ([, pulls, pairs, waits]) => {
  const { queue } = planOf(pulls);
  const [base] = listMergeTargets(queue[0].repo);
  const collisions = pairs.map((pair) => ({ numbers: pair.split(" ").map(Number), files: ["a.ts"] }));
  const holds = [...planConflictTurns(queue, base, collisions)].map(([{ number }, hold]) => [number, hold]);
  expect(holds).toEqual(
    Object.entries(waits).map(([number, rival]) => [
      Number(number),
      { reason: "collides", ...saying(`collides with acme/app#${rival}.`) },
    ]),
  );
});
