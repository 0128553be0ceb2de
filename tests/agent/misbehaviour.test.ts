import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { readFinishedSession } from "../../src/agent/claude/transcript.ts";
import { FAKE_CLAUDE as claude } from "../support/model/model.ts";
import { bash, commit, hang, misbehave, report, say } from "../support/model/turns.ts";
import { test } from "./fixture.ts";

const done = report({ outcome: "done", summary: "Did it." });
const completed = { ending: { kind: "completed" }, structured: { outcome: "done" } };

test("a result counts although the process stays and ignores TERM", async ({ bench, model }) => {
  model.queue(misbehave({ do: "linger" }), done);
  expect(await bench.run({ claude, graceMs: 20 })).toMatchObject(completed);
});

test("an agent that answers neither the interrupt nor TERM is killed", async ({ bench, model }) => {
  model.queue(misbehave({ do: "freeze" }));
  const stop = new AbortController();
  const onEvent = (event) => event.text === "Frozen." && stop.abort();
  expect((await bench.run({ claude, graceMs: 20, signal: stop.signal, onEvent })).ending.kind).toBe("interrupted");
  expect(await readFinishedSession(bench.transcript)).toBeNull();
});

test.for([
  ["idle", { idleMs: 300 }],
  ["timeout", { timeoutMs: 300 }],
])("silence ends as %s", async ([kind, limit], { bench, model }) => {
  model.queue(hang());
  expect((await bench.run({ claude, ...limit })).ending).toEqual({ kind });
});

test("a crash carries the end of stderr, whose words decide nothing", async ({ bench, model }) => {
  model.queue(misbehave({ do: "crash", code: 3, stderr: "\u001b[31musage limit reached\n" }));
  const message = "Claude Code exited with code 3: usage limit reached";
  expect((await bench.run({ claude })).ending).toEqual({ kind: "crashed", message });
});

test("a result of unknown shape is a failure", async ({ bench, model }) => {
  model.queue(misbehave({ do: "print", line: { type: "result", status: "ok" } }), done);
  expect((await bench.run({ claude })).ending.kind).toBe("crashed");
});

test("a program that is not there never starts", async ({ bench }) => {
  const { ending } = await bench.run({ claude: join(bench.root, "missing") });
  expect(ending).toEqual({ kind: "not-started", message: expect.stringContaining("ENOENT") });
});

test("split characters arrive whole, and neither noise nor a sub-agent has the last word", async ({ bench, model }) => {
  const text = (text, parent_tool_use_id) => ({
    type: "assistant",
    parent_tool_use_id,
    message: { content: [{ type: "text", text }] },
  });
  const lines = [text("日本語 🎉", null), "not JSON", "null", text("sub-agent", "toolu_1")];
  model.queue(
    lines.map((line) => misbehave({ do: "print", line })),
    done,
  );
  expect(await bench.run({ claude })).toMatchObject({ ...completed, finalText: "日本語 🎉" });
});

test("a flood leaves a bounded transcript that still holds the ending", async ({ bench, model }) => {
  const flood = (lines, bytes) => misbehave({ do: "flood", lines, bytes });
  model.queue(flood(1, 50_000_000), flood(100, 1_000_000), done);
  expect(await bench.run({ claude })).toMatchObject(completed);
  expect(statSync(bench.transcript).size).toBeLessThan(70_000_000);
  expect(await readFinishedSession(bench.transcript)).toMatchObject(completed);
});

test("neither a full disk nor a failing listener costs the session", async ({ bench, model }) => {
  model.queue(say("Fine."));
  const onEvent = () => {
    throw new Error("The disk is full.");
  };
  const result = await bench.run({ claude, transcript: "/dev/full", onEvent });
  expect(result).toMatchObject({ ending: { kind: "completed" }, finalText: "Fine." });
});

test("the fake runs the tools of a reply in order", async ({ bench, model }) => {
  bench.file("home/.gitconfig", "[user]\nname = owner\nemail = owner@example.com\n");
  model.queue(bash("git init -q"), commit("src/it's.txt", "text"), done);
  await bench.run({ claude });
  expect(readFileSync(join(bench.cwd, ".git/COMMIT_EDITMSG"), "utf8")).toBe("Add src/it's.txt\n");
});
