import { appendFileSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { build } from "esbuild";
import { test as base, describe, expect } from "vitest";
import { onCancel, onStart } from "../../../src/loop/hook/commands.ts";
import { parseArguments } from "../../../src/loop/hook/parse-arguments.ts";
import { findStateFile } from "../../../src/loop/hook/protocol.ts";
import { onStop } from "../../../src/loop/hook/stop.ts";

function makeProject(root) {
  const [file, transcript] = [findStateFile(root, root), join(root, "transcript.jsonl")];
  const input = {
    session: "ours",
    cwd: root,
    transcript,
    lastMessage: "Working.",
    afterBlock: true,
    commandArguments: "",
  };
  mkdirSync(dirname(file));
  writeFileSync(transcript, "");
  return {
    root,
    transcript,
    state: () => (existsSync(file) ? readFileSync(file, "utf8") : null),
    holds: (text) => writeFileSync(file, text),
    start: (commandArguments, session = "ours") => onStart({ ...input, commandArguments, session }, file, 0),
    cancel: (session) => onCancel({ ...input, session }, file),
    stop: (fields = {}, cap = undefined) => onStop({ ...input, ...fields }, file, cap),
  };
}

const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's needs from this pattern
  project: async ({}, use) => {
    const root = mkdtempSync(join(tmpdir(), "ralph-hook-"));
    await use(makeProject(root));
    rmSync(root, { recursive: true, force: true });
  },
});

/** As a shell script writes it: nothing inside the quotes is escaped. */
const foreign = ({ active = "true", session = "ours", max = "0" } = {}) =>
  `---\nactive: ${active}\niteration: 4\nsession_id: ${session}\nmax_iterations: ${max}\ncompletion_promise: "ALL "DONE""\nstarted_at: "2026-01-02T03:04:05Z"\n---\n\nFix it\n`;
const assistant = (block) =>
  `${JSON.stringify({ type: "assistant", message: { role: "assistant", content: [block] } })}\n`;

test("a state file with a byte that is not UTF-8 keeps that byte, and the person is told", async ({ project }) => {
  project.holds(Buffer.from(foreign().replace("Fix it", "Fix caf\xe9"), "latin1"));
  expect((await project.stop()).systemMessage).toContain('not UTF-8, in "caf\ufffd"');
  expect(readFileSync(findStateFile(project.root, project.root), "latin1")).toMatch(/iteration: 5\n.*Fix caf\xe9\n$/s);
});

test("starting writes the usual state file, and prints the limits in force", ({ project }) => {
  expect(project.start("Fix it --completion-promise DONE").systemMessage).toMatch(
    /limit: 20\. .*<promise>DONE<\/promise>/,
  );
  expect(project.state()).toBe(
    '---\nactive: true\niteration: 1\nsession_id: ours\nmax_iterations: 20\ncompletion_promise: "DONE"\nstarted_at: "1970-01-01T00:00:00Z"\n---\n\nFix it\n',
  );
});

test.for(["\n", "\r\n"])("another plugin's state file works, with line ends %j", async (newline, { project }) => {
  project.holds(foreign().replaceAll("\n", newline));
  expect(await project.stop()).toMatchObject({ decision: "block", reason: "Fix it" });
  expect(project.state()).toContain(`iteration: 5${newline}session_id: ours`);
  expect(await project.stop({ lastMessage: '<promise>ALL "DONE"</promise>' })).toEqual({
    systemMessage: expect.stringContaining("complete"),
  });
  expect(project.state()).toBeNull();
});

test("an emoji may stand beside the promise, unless it says no", async ({ project }) => {
  project.start("Fix it --completion-promise DONE");
  expect(await project.stop({ lastMessage: "❌ <promise>DONE</promise>" })).toMatchObject({ decision: "block" });
  await project.stop({ lastMessage: "🎉 <promise>DONE</promise>" });
  expect(project.state()).toBeNull();
});

test.for([
  ["another session", {}, "theirs"],
  ["a loop with no session", { session: "" }, "ours"],
  ["a loop and a stop that both have no session", { session: "" }, ""],
  ["an inactive loop", { active: "false" }, "ours"],
  ["another session's broken file", { max: "ten" }, "theirs"],
])("%s is not blocked, and the file is untouched", async ([, fields, session], { project }) => {
  project.holds(foreign(fields));
  expect(await project.stop({ session })).toBeNull();
  expect(project.state()).toBe(foreign(fields));
});

test("the last message decides, and not a transcript that is behind or missing", async ({ project }) => {
  project.start("Fix it --completion-promise DONE");
  appendFileSync(project.transcript, assistant({ type: "text", text: "<promise>DONE</promise>" }));
  expect((await project.stop()).decision).toBe("block");
  expect((await project.stop({ transcript: join(project.root, "gone"), lastMessage: "" })).decision).toBe("block");
  expect(project.state()).toContain("iteration: 3");
});

test("a broken file is reported and kept", async ({ project }) => {
  project.holds(foreign({ max: "ten" }));
  await expect(project.stop()).rejects.toThrow(/max_iterations: "ten"/);
  expect(project.state()).toBe(foreign({ max: "ten" }));
});

test.for([
  "DONE",
  "I will not write <promise>DONE</promise>",
  "```\n<promise>DONE</promise>\n```",
  "<promise>COMPLETE</promise>",
])("%j is not the promise", async (lastMessage, { project }) => {
  project.start("Fix it --completion-promise DONE");
  expect((await project.stop({ lastMessage })).decision).toBe("block");
});

test("a question lets the session stop, and the loop goes on after the answer", async ({ project }) => {
  project.start("Fix it");
  expect(await project.stop({ lastMessage: "<promise>DECIDE: REST?</promise>" })).toEqual({
    systemMessage: expect.stringContaining("waiting for you"),
  });
  expect((await project.stop({ afterBlock: false })).decision).toBe("block");
});

test("the state is found from a folder below the project", ({ project }) => {
  project.start("Fix it");
  const file = join(project.root, ".claude/ralph-loop.local.md");
  expect([findStateFile(project.root, "/"), findStateFile(undefined, join(project.root, "src/deep"))]).toEqual([
    file,
    file,
  ]);
});

test("the prompt comes back byte for byte, until the limit", async ({ project }) => {
  const prompt = 'don\'t (a|b); $HOME $& `x`\r\n\n---\niteration: 9\nactive: false\n---\n  é \\n "end"';
  project.start(`${prompt} --max-iterations=3`);
  expect([(await project.stop()).reason, (await project.stop()).reason]).toEqual([prompt, prompt]);
  expect(await project.stop()).toEqual({ systemMessage: expect.stringContaining("--max-iterations 3") });
  expect(project.state()).toBeNull();
});

test("only iterations in a row without a tool count towards Claude Code's cap", async ({ project }) => {
  project.start("Fix it --max-iterations 0");
  const blocks = async (cap) => {
    let count = 0;
    while (count < 12 && (await project.stop({}, cap)).decision) count++;
    return count;
  };
  expect(await blocks("0")).toBe(12);
  appendFileSync(project.transcript, assistant({ type: "tool_use", name: "Bash" }));
  expect(await blocks(undefined)).toBe(8);
});

test("a second session cannot take the loop over, but can cancel it", ({ project }) => {
  project.start("Fix it");
  expect(() => project.start("Other work", "theirs")).toThrow(/Another session/);
  expect(project.cancel("theirs").systemMessage).toMatch(/another session's loop is cancelled/);
  expect(project.cancel("ours").systemMessage).toMatch(/no loop/);
});

describe("arguments", () => {
  test.each([
    ['"Fix the tests" --completion-promise "ALL DONE" --max-iterations 5', "Fix the tests", 5, "ALL DONE"],
    ["--max-iterations=0 --completion-promise='DONE' Fix it", "Fix it", null, "DONE"],
    ["'don't stop' --completion-promise <promise>OK</promise>", "don't stop", 20, "OK"],
    ["“Fix it” —max-iterations 2", "Fix it", 2, null],
    ['"a" is not "b"', '"a" is not "b"', 20, null],
    ["Run jest --coverage and never push --force", "Run jest --coverage and never push --force", 20, null],
    ['"Document --max-iterations 3"', "Document --max-iterations 3", 20, null],
  ])("%s", (text, prompt, maxIterations, promise) => {
    expect(parseArguments(text)).toEqual({ prompt, maxIterations, promise });
  });

  test.each([
    ["Fix it --max-iteration 3", /--max-iteration is not an option/],
    ["Fix it --max_iterations=3", /not an option/],
    ["Fix it --promise DONE", /not an option/],
    ["Fix it --limit 3", /not an option/],
    ['"Fix it" --until DONE', /not an option/],
    ["Fix it --max-iterations -1", /whole number/],
    ["Fix it --max-iterations", /needs a value/],
    ['Fix it --completion-promise "ALL DONE', /needs a value/],
    ["Fix it --completion-promise ALL DONE", /"DONE" comes after the options/],
    ["--max-iterations 3", /needs a prompt/],
  ])("%s is refused", (text, message) => {
    expect(() => parseArguments(text)).toThrow(message);
  });
});

test("a stop loads no library but the one that decodes text", async () => {
  const absWorkingDir = join(import.meta.dirname, "../../..");
  const { metafile } = await build({
    absWorkingDir,
    entryPoints: ["src/cli/hook.ts"],
    bundle: true,
    packages: "external",
    platform: "node",
    write: false,
    metafile: true,
  });
  const loaded = new Set(["src/cli/hook.ts"]);
  for (const file of loaded) {
    for (const { path, kind } of metafile.inputs[file]?.imports ?? [])
      if (kind === "import-statement") loaded.add(path);
  }
  expect(loaded).toContain("src/loop/core/signal.ts");
  expect([...loaded].filter((path) => !/^(src\/|node:)/.test(path))).toEqual(["@exodus/bytes/encoding-lite.js"]);
});
