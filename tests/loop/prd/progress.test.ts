import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { LARGEST_LOG, planTrim, renderNewLog, withPatterns } from "../../../src/loop/prd/plan-trim.ts";
import { appendEntry } from "../../../src/loop/prd/progress-log.ts";

const range = (from, to) => Array.from({ length: to - from }, (_, index) => from + index);
const entry = (n) =>
  `## 2026-01-02 - US-${n}\n- Built part ${n}. ${"Detail. ".repeat(100)}\n\`\`\`\n# output\n---\n\`\`\`\n- **Learnings for future iterations:**\n  - Lesson ${n}.\n  - Run the migration first\n- Files: part-${n}.ts\n---\n`;
const start = renderNewLog("ralph/cart").replace("\n", "\n- Money is in cents\n");

test("a log that fits is left alone", () => {
  expect(planTrim(start + range(0, 10).map(entry).join(""), "old.txt")).toBeNull();
});

test("old entries move out whole, and the patterns and learnings stay, time after time", () => {
  const first = planTrim(start + range(0, 60).map(entry).join(""), "old.txt");
  const second = planTrim(first.log + range(60, 120).map(entry).join(""), "old.txt");
  expect(second.log.length).toBeLessThan(LARGEST_LOG / 2);
  expect(second.log.startsWith(start)).toBe(true);
  expect(second.log.match(/## Earlier learnings/g)).toHaveLength(1);
  expect(second.log.match(/^- Run the migration first/gm)).toHaveLength(1);
  expect(second.log).not.toContain("part-0.ts");
  for (const n of range(0, 120)) {
    expect(second.log).toContain(`Lesson ${n}.`);
    expect([first.archived, second.archived, second.log].filter((text) => text.includes(entry(n)))).toHaveLength(1);
  }
});

test("a log with no headings and Windows line ends is trimmed too", () => {
  const lines = range(0, 2000).map((n) =>
    n === 3 ? "Gotcha: the port is 81" : `Iteration ${n} changed a file or two`,
  );
  const { log, archived } = planTrim(withPatterns(`${lines.join("\r\n")}\r\n`), "old.txt");
  expect(log).toMatch(/^## Codebase Patterns\r\n.*- the port is 81\r\n.*Iteration 1999 /s);
  expect(log).not.toMatch(/[^\r]\n/);
  expect(archived).toContain("Iteration 0 ");
});

test("an entry is added to a UTF-16 log in UTF-16", () => {
  const folder = mkdtempSync(join(tmpdir(), "ralph-log-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "progress.txt"), "\ufeffNotes\n", "utf16le");
  appendEntry(join(folder, "prd.json"), "Größe");
  expect(readFileSync(join(folder, "progress.txt"), "utf16le")).toBe("\ufeffNotes\n\nGröße\n---\n");
});
