import fc from "fast-check";
import { expect, test } from "vitest";
import { parsePrd } from "../../../src/loop/prd/parse-prd.ts";
import { planOrder } from "../../../src/loop/prd/plan-order.ts";
import { parseLogBranch, planTrim, renderNewLog } from "../../../src/loop/prd/plan-trim.ts";
import { renderTemplate } from "../../../src/loop/prd/prompts.ts";
import { UserError } from "../../../src/system/user-error.ts";
import { applyEdits } from "../../../src/text/encoding.ts";

const holds = (numRuns, ...parts) => fc.assert(fc.property(...parts), { seed: 7, numRuns });
const joined = (pieces, maxLength) => fc.array(fc.constantFrom(...pieces), { maxLength }).map((it) => it.join(""));
const statesIn = (bytes) => parsePrd(bytes, "tasks.md").stories.map(({ state }) => state);

test("any Markdown gives stories that can all be opened again, or an error for the person", () => {
  const lead = fc.constantFrom("", "## ", "### ", "- ", "  - ", "1. ", "> ", "- [x] ", "  - [x] ", "- [ ] ", "## [x] ");
  const rest = joined(["US-1: ", "US-2: ", "é a", " [passes: true]", " [passes: false]", "`", "**", "```", "<!--"], 3);
  const line = fc.tuple(lead, rest, fc.constantFrom("\n", "\r\n", "\n\n")).map((parts) => parts.join(""));
  holds(150, fc.array(line, { maxLength: 6 }), (lines) => {
    const bytes = Buffer.from(lines.join(""));
    let edits = [];
    try {
      edits = parsePrd(bytes, "tasks.md").stories.flatMap(({ reopen }) => reopen);
    } catch (error) {
      return error instanceof UserError;
    }
    expect(statesIn(applyEdits(bytes, edits))).toEqual(statesIn(bytes).map(() => "open"));
  });
});

test("a task file is read as it was written, in every style", () => {
  const style = fc.constantFrom(
    (n, done) => `## US-${n}: Cart [passes: ${done}]\n\n- A criterion\n`,
    (n, done) => `## Cart ${n}\n\n[passes: ${done}]\n`,
    (n, done) => `- **Cart ${n}** [passes: ${done}] - soon`,
    (n, done) => `${n}. [${done ? "x" : " "}] Cart`,
    (n, done) => `### US-${n}: Cart\n\n- [x] One\n- [${done ? "X" : " "}] Two\n`,
  );
  const flags = fc.array(fc.boolean(), { minLength: 1, maxLength: 5 });
  holds(60, style, flags, fc.constantFrom("\n", "\r\n"), fc.constantFrom("", "\ufeff"), (write, done, newline, bom) => {
    const text = done.map((flag, index) => write(index + 1, flag)).join("\n");
    expect(statesIn(Buffer.from(bom + text.replaceAll("\n", newline)))).toEqual(
      done.map((it) => (it ? "done" : "open")),
    );
  });
});

test("every open story is queued after what it depends on, or is stuck", () => {
  const fields = fc.record({
    passes: fc.boolean(),
    priority: fc.oneof(fc.integer(), fc.constantFrom("P1", "high", null), fc.string()),
    dependsOn: fc.array(fc.nat(6), { maxLength: 2 }),
  });
  holds(200, fc.array(fields, { minLength: 1, maxLength: 6 }), (list) => {
    const { stories } = parsePrd(Buffer.from(JSON.stringify(list.map((it, id) => ({ id, ...it })))), "prd.json");
    const { queue, stuck } = planOrder(stories);
    expect(queue.length + stuck.length).toBe(list.filter(({ passes }) => !passes).length);
    for (const [index, { dependsOn }] of queue.entries())
      expect([...queue.slice(index), ...stuck].filter(({ id }) => dependsOn.includes(id))).toEqual([]);
  });
});

test("trimming any log loses no line, and keeps the patterns and the branch", () => {
  const leads = [
    "",
    "## ",
    "# ",
    "### Iteration 1 ",
    "- Learnings: ",
    "  - ",
    "## Gotchas\n",
    "## Earlier learnings\n",
  ];
  const line = fc.tuple(fc.constantFrom(...leads, "---\n", "```\n", "\n"), fc.constantFrom(0, 3000, 9000));
  holds(80, fc.array(line, { minLength: 15, maxLength: 30 }), (lines) => {
    const start = renderNewLog("ralph/cart").replace("\n", "\n- Money is in cents\n");
    const log = start + lines.map(([lead, size], index) => `${lead}<${index}>${"x".repeat(size)}\n`).join("");
    const trim = planTrim(log, "old.txt") ?? { log, archived: "" };
    expect(trim.log).toMatch(/^## Codebase Patterns\n- Money is in cents\n/);
    expect(parseLogBranch(trim.log)).toBe("ralph/cart");
    expect(new Set((trim.log + trim.archived).match(/<\d+>/g)).size).toBe(lines.length);
  });
});

test("what is put into a template is never read as a template", () => {
  holds(100, joined(["{{a}}", "{{b}}", "$&", "$1", "{{", "x"], 5), (a) => {
    expect(renderTemplate("{{a}}|{{b}}", { a, b: "B" })).toBe(`${a}|B`);
  });
});
