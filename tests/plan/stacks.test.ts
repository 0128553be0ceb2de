import { expect, test } from "vitest";
import { lostRound } from "../../src/model/feedback.ts";
import { NOTHING_SPENT } from "../../src/model/job.ts";
import { listChains } from "../../src/model/stack.ts";
import { renderMarked } from "../../src/posts/facts.ts";
import { reviewItemsOf } from "./review-items.ts";
import {
  checkRow,
  fails,
  HEAD,
  handled,
  issue,
  labelled,
  NOON,
  pull,
  type Row,
  ready,
  saying,
  says,
  target,
} from "./snapshot.ts";

const facts = (fields = {}) =>
  renderMarked(
    {
      job: "job",
      spent: NOTHING_SPENT,
      unchecked: [],
      denied: [],
      revisions: [],
      drafted: false,
      lines: [],
      ...fields,
    },
    "",
  );
const stackOf = (...below: number[]) => ({ below: below.map((number) => ({ number, head: HEAD })), from: HEAD });
const verified = (fields = {}) => ({ body: facts({ verified: HEAD, ...fields }) });
const on = (...below: number[]) => ({
  body: `<!-- ralph:stack ${JSON.stringify(stackOf(...below))} -->\n<!-- /ralph:stack -->\n${verified().body}`,
  isDraft: true,
});
const ended = (number: number, state: string, fields = {}) => ({
  ...{ part: "ended", repo: "acme/app", number, state, head: HEAD, base: "main", stack: null, keys: [] },
  ...{ mergedAt: state === "MERGED" ? 1 : null, ...fields },
});
const after = (number: number, on: number) => [issue(number, ready, { body: `After #${on}` }), target(on, "open")];
const stack = (depth: number, more = "") => ({ config: `stack: ${depth}\n${more}` });
const waits = (...steps) => [stack(4), pull(11, verified(), ...steps), ...after(2, 1)];
const broken = [ended(11, "CLOSED"), pull(12, on(11), fails, handled(lostRound("closed", HEAD, 11)))];
const elsewhere = [issue(2, ready, { body: "After acme/site#1" }), target(1, "open", { repo: "acme/site" })];

// biome-ignore format: a table
test.for<Row>([
  ["off by default", [pull(11, verified()), ...after(2, 1)], "#2 dependency-open", { detail: "Waits for acme/app#1." }],
  ["starts on a verified pull request", waits(), "implement #2", { buildsOn: [{ number: 11 }] }],
  ["and on all below that", [stack(2), pull(11, verified()), pull(12, on(11)), ...after(3, 2)], "implement #3", { buildsOn: [{ number: 11 }, { number: 12 }] }],
  ["up to `stack`", [stack(1), pull(11, verified()), pull(12, on(11)), ...after(3, 2)], "#3 dependency-open", saying("`stack` is 1")],
  ["not before there is one", [stack(4), ...after(2, 1)], "#2 dependency-open"],
  ["not across repos", [stack(4), pull(11, verified(), { repo: "acme/site" }), ...elsewhere], "#2 dependency-open"],
  ["not if it is unverified", waits({ body: facts() }), "#2 dependency-open", saying("is not verified")],
  ["or verified on an older commit", waits({ head: "later" }), "#2 dependency-open", saying("is not verified")],
  ["or partly done", waits(verified({ remaining: ["The rest"] })), "#2 dependency-open", saying("only part")],
  ["or red", waits({ ci: { kind: "summary-only" }, checks: "FAILURE" }), "#2 dependency-open", saying("red CI")],
  ["or with feedback", waits(says("Why?")), "revise #11, #2 dependency-open"],
  ["or with a question", waits(labelled("needs-decision")), "#11 needs-decision, #2 dependency-open"],
  ["max_open_prs counts drafts in a chain", [stack(4, "review: { max_open_prs: 2 }"), pull(11, verified()), pull(12, on(11)), ...after(3, 2)], "#3 max-open-prs"],

  ["a settled chain needs nothing", [pull(11, verified()), pull(12, on(11))], ""],
  ["a merge below is followed by day", [{ now: NOON }, ended(11, "MERGED"), pull(12, on(11))], "revise #12"],
  ["so is a revision", [{ now: NOON }, pull(11, { head: "later" }), pull(12, on(11))], "revise #12"],
  ["from the bottom up", [ended(11, "MERGED"), pull(12, on(11)), pull(13, on(11, 12))], "revise #12, #13 stack-waiting"],
  ["a closed one is looked into by day", [{ now: NOON }, ended(11, "CLOSED"), pull(12, on(11))], "revise #12"],
  ["a closed side of a diamond concerns only the top", [pull(11, verified()), ended(12, "CLOSED"), pull(13, on(11)), pull(14, on(11, 12, 13))], "revise #14"],
  ["`ready` after the parking builds it again", [...broken, issue(2, says("1"), says("2"), ready)], "replace #2, #12 stack-broken"],
  ["an older `ready` must be applied again", [...broken, issue(2, ready)], "#12 stack-broken, #2 stack-broken", saying("Take `ready` off acme/app#2")],
  ["one that cannot be read holds", [pull(12, on(11))], "#12 stack-waiting", saying("could not be read")],
  ["an early merge is reported", [pull(11, verified()), ended(12, "MERGED", { stack: stackOf(11) })], "contained #12, #11 contained"],
  ["once", [pull(11, verified()), ended(12, "MERGED", { stack: stackOf(11), keys: ["contained/12"] })], "#11 contained"],
])("%s", checkRow);

test("the review plan does not call a squash below a conflict", () => {
  expect(reviewItemsOf([ended(11, "MERGED"), pull(12, on(11), { mergeable: "CONFLICTING" })])).toMatchObject([
    { group: "wait", reasons: [expect.stringContaining("still to bring it up to date")] },
  ]);
});

test.for([
  ["no links", { 1: [], 2: [] }, [[1], [2]]],
  ["a chain", { 3: [1, 2], 1: [], 2: [1] }, [[1, 2, 3]]],
  ["two roots that one joins", { 1: [], 2: [], 3: [], 4: [1, 3] }, [[1, 3, 4], [2]]],
  ["a lower one that has ended", { 2: [1], 3: [1] }, [[2], [3]]],
])("chains: %s", ([, pulls, chains]) => {
  const listed = listChains(Object.entries(pulls).map(([number, below]) => ({ number: Number(number), below })));
  expect(listed.map((chain) => chain.map(({ number }) => number))).toEqual(chains);
});
