import { expect, test } from "vitest";
import { parsePermissions } from "../../../src/agent/claude/parse-permissions.ts";
import { parsePrd } from "../../../src/loop/prd/parse-prd.ts";
import { planChanges } from "../../../src/loop/prd/plan-changes.ts";
import { planIssues } from "../../../src/loop/prd/plan-issues.ts";
import { findCycle, planOrder } from "../../../src/loop/prd/plan-order.ts";
import { planWarnings } from "../../../src/loop/prd/plan-warnings.ts";
import { UserError } from "../../../src/system/user-error.ts";

const parse = (text, file = "prd.json") => parsePrd(Buffer.from(text), file);
const withNotes = (depth) =>
  `{"stories":[{"title":"A","passes":false,"notes":${"[".repeat(depth)}${"]".repeat(depth)}}]}`;

test.for([
  ["arrays", () => parse(withNotes(20_000))],
  ["objects that never close", () => parse('{"a":'.repeat(20_000))],
  ["arrays with the wrong closers", () => parse("[},".repeat(20_000))],
  ["quotes", () => parse(`- [ ] A\n\n${">".repeat(6000)}`, "tasks.md")],
  ["lists", () => parse(`${"- ".repeat(300)}[ ] A`, "tasks.md")],
  ["a permissions file", () => parsePermissions("[".repeat(20_000), "settings.json")],
] as const)("deep nesting is refused: %s", ([, read]) => {
  expect(read).toThrow(UserError);
  expect(read).toThrow(/\.(json|md) is nested more than 100 levels deep/);
});

test("JSON may be nested 100 deep, and brackets in a string do not count", () => {
  expect(parse(withNotes(97).replace('"A"', `"${"[".repeat(200)}"`)).stories).toHaveLength(1);
  expect(() => parse(withNotes(98))).toThrow(UserError);
});

test("16,000 stories, each after the one below it, are checked, ordered, compared and filed", () => {
  const ids = Array.from({ length: 16_000 }, (_, index) => `S${index}`);
  const chain = ids.map((id, index) => ({ id, acceptance: ["`x`"], passes: false, dependsOn: ids[index + 1] }));
  const prd = parse(JSON.stringify(chain));
  const { stories } = prd;
  expect(planWarnings(prd)).toEqual([]);
  expect(planOrder(stories).queue.map(({ id }) => id)).toEqual(ids.toReversed());
  expect(planChanges(stories, stories.slice(1).reverse()).lost).toEqual([stories[0]]);
  expect(planIssues(prd, new Map(), { parallel: false, release: null }).at(-1).after).toEqual([stories[1]]);
  stories.at(-1).dependsOn = ["S0"];
  expect(findCycle(stories)).toHaveLength(16_001);
});
