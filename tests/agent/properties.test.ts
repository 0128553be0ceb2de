import fc from "fast-check";
import { expect, test } from "vitest";
import { parseReport } from "../../src/agent/api/report.ts";
import { parseCommands } from "../../src/agent/claude/parse-commands.ts";
import { parsePermissions } from "../../src/agent/claude/parse-permissions.ts";
import { addToTally, emptyTally, parseResult } from "../../src/agent/claude/parse-result.ts";
import { coversCommand, parseRule } from "../../src/agent/claude/parse-rule.ts";
import { parseTranscriptLine } from "../../src/agent/claude/transcript.ts";
import { parseClaudeUsage } from "../../src/agent/claude/usage.ts";
import { LineSplitter } from "../../src/system/lines.ts";
import { UserError } from "../../src/system/user-error.ts";
import { parseCommandUsage } from "../../src/usage/sources.ts";

const holds = (...parts) => fc.assert(fc.property(...parts), { seed: 11, numRuns: 150 });
const junk = fc.jsonValue({ maxDepth: 2 });
const orJunk = (...values) => fc.oneof({ arbitrary: fc.constantFrom(...values), weight: 3 }, junk);
const word = fc.stringMatching(/^x[a-z]{1,6}$/);

test("lines come out whole, wherever the chunks are cut", () => {
  const line = fc.string({ unit: "grapheme", minLength: 1 });
  holds(fc.array(line), fc.integer({ min: 1, max: 9 }), (lines, size) => {
    const seen = [];
    const splitter = new LineSplitter((text) => seen.push(text));
    const bytes = Buffer.from(lines.join("\n"));
    for (let start = 0; start < bytes.length; start += size) splitter.push(bytes.subarray(start, start + size));
    splitter.flush();
    expect(seen).toEqual(lines);
  });
});

test("no message of any shape throws, and only a plain success counts as completed", () => {
  const message = fc.record({
    type: orJunk("result", "assistant", "user", "system", "rate_limit_event"),
    subtype: orJunk("success", "init", "error_max_budget_usd"),
    is_error: orJunk(true, false),
    ...Object.fromEntries(
      ["message", "rate_limit_info", "permission_denials", "total_cost_usd", "result"].map((key) => [key, junk]),
    ),
  });
  holds(message, (fields) => {
    expect(parseTranscriptLine(JSON.stringify(fields))).toBeInstanceOf(Array);
    const { ending, costUsd } = parseResult(addToTally(emptyTally(), fields), "", 0);
    expect(Number.isFinite(costUsd)).toBe(true);
    if (ending.kind === "completed")
      expect(fields).toMatchObject({ type: "result", subtype: "success", is_error: false });
  });
});

test("a report is taken exactly when its outcome and its summary are right", () => {
  const outcomes = ["done", "question", "no_change", "blocked"];
  holds(orJunk(...outcomes), orJunk("Text", ""), (outcome, summary) => {
    expect(parseReport({ outcome, summary }) !== null).toBe(outcomes.includes(outcome) && typeof summary === "string");
  });
});

test("a shell line comes apart into the commands it was joined from", () => {
  holds(
    fc.array(fc.array(word, { minLength: 1 }), { minLength: 1 }),
    fc.constantFrom(" && ", "; ", " | ", "\n", " 2>&1 || "),
    (commands, joint) => {
      expect(parseCommands(commands.map((words) => words.join(" ")).join(joint))).toEqual(commands);
    },
  );
});

test("a prefix rule covers its command with any arguments, and no longer name", () => {
  holds(word, word, (command, more) => {
    const rule = parseRule(`Bash(${command}:*)`);
    expect([command, `${command} ${more}`, command + more].map((line) => coversCommand(rule, line))).toEqual([
      true,
      true,
      false,
    ]);
  });
});

test("a permissions file with one character changed is taken as JSON takes it, or refused with its place", () => {
  const valid = '{"permissions": {"allow": ["Bash(ls:*)"],\n"deny": ["Read(~/.ssh/**)"]}}';
  holds(fc.nat(valid.length), fc.constantFrom("", ",", '"', "}", "]", "x", "/", " "), (at, char) => {
    const text = valid.slice(0, at) + char + valid.slice(at + 1);
    let parsed: unknown;
    try {
      parsed = parsePermissions(text, "rules.json");
    } catch (error) {
      return error instanceof UserError && /rules\.json:\d+:\d+/.test(error.message);
    }
    return JSON.stringify(parsed) === JSON.stringify(JSON.parse(text));
  });
});

test("a usage figure is taken in its source's own unit, and anything but a figure is unreadable", () => {
  const figure = fc.oneof(fc.double({ min: 0, max: 100, noNaN: true }), fc.constantFrom(null, "27", "", true, [], {}));
  holds(figure, (percent) => {
    const expected = typeof percent === "number" ? percent : undefined;
    const fromCommand = parseCommandUsage(JSON.stringify({ week: { percent } }), 0);
    const fromClaude = parseClaudeUsage(
      { rate_limits: { seven_day: { utilization: percent, resets_at: null } } },
      null,
      0,
    );
    expect([fromCommand.reading?.week.percent, fromClaude?.week.percent]).toEqual([expected, expected]);
  });
});
