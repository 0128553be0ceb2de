import { execFile } from "node:child_process";
import { cpSync, existsSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { test } from "../../agent/fixture.ts";
import { REAL_CLAUDE } from "../../support/model/model.ts";
import { bash, say } from "../../support/model/turns.ts";
import { BUNDLE_CACHE, LAUNCHER } from "../../support/ralph-command.ts";

const ROOT = join(import.meta.dirname, "../../..");
const PLUGIN = join(ROOT, "plugin");

function run({ cwd, env }, program, args, { variables = {}, input = "" } = {}) {
  return new Promise((resolve) => {
    const options = { cwd, env: { ...env, XDG_CACHE_HOME: BUNDLE_CACHE, ...variables } };
    const child = execFile(program, args, options, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, output: stdout + stderr }),
    );
    child.stdin.on("error", () => {}).end(input);
  });
}
const types = async (bench, text, { flags = ["--plugin-dir", PLUGIN], ...options } = {}) =>
  (await run(bench, REAL_CLAUDE, ["-p", text, "--output-format", "stream-json", "--verbose", ...flags], options))
    .output;
const hasLoop = ({ cwd }) => existsSync(join(cwd, ".claude/ralph-loop.local.md"));

test("the plugin and its marketplace are valid", async ({ bench }) => {
  for (const folder of [PLUGIN, ROOT]) {
    expect(await run(bench, REAL_CLAUDE, ["plugin", "validate", "--strict", folder])).toMatchObject({ code: 0 });
  }
});

test("it loops three times and stops on the promise, wherever the agent goes", async ({ bench, model }) => {
  const prompt = "Fix it: don't (a|b); $HOME `id`\n---\nline three";
  mkdirSync(join(bench.cwd, "deep"));
  model.queue(
    bash("cd deep"),
    say("One."),
    say("Not yet <promise>ALL DONE</promise>, sorry."),
    say("Three.\n<promise>ALL DONE</promise>"),
  );
  const output = await types(bench, `/ralph-loop ${prompt} --completion-promise "ALL DONE" --max-iterations=9`);

  const [{ requests, seen }] = model.sessions;
  expect(requests).toHaveLength(4);
  expect(seen.split(JSON.stringify(`Stop hook feedback:\n${prompt}`).slice(1, -1))).toHaveLength(3);
  expect(JSON.stringify(requests[0])).toContain("Completion promise: <promise>ALL DONE</promise>");
  expect(output).toMatch(/Iteration limit: 9\..*iteration 3 gave the promise/s);
  expect(output).toMatch(/"ralph:prd","ralph:prd-json"/);
  expect(hasLoop(bench)).toBe(false);
});

test("a loop that only talks ends with a reason, before Claude Code overrides it", async ({ bench, model }) => {
  model.queue(say("Thinking."));
  const output = await types(bench, "/ralph-loop Fix it --max-iterations 0");
  expect(output).toContain("8 iterations in a row used no tool");
  expect(output).not.toContain("stop-hook-block-cap");
  expect(hasLoop(bench)).toBe(false);
});

test("the promise is taught again after /compact, and /clear ends the loop", async ({ bench, model }) => {
  model.answer(() => Array(3).fill(say("<promise>BLOCKED: I need you</promise>")));
  const input = ["/ralph-loop Fix it --completion-promise FIXED", "/compact", "Go on", "/clear"]
    .map((content) => `${JSON.stringify({ type: "user", message: { role: "user", content } })}\n`)
    .join("");
  const formats = ["--input-format", "stream-json", "--output-format", "stream-json", "--verbose"];
  await run(bench, REAL_CLAUDE, ["-p", ...formats, "--plugin-dir", PLUGIN], { input });
  const { seen } = model.sessions.at(-1);
  expect(seen).toContain("ran out of context");
  expect([seen.includes("<promise>FIXED</promise>"), hasLoop(bench)]).toEqual([true, false]);
});

test("a misspelt option starts nothing", async ({ bench, model }) => {
  expect(await types(bench, "/ralph-loop Fix it --max-iteration 3")).toContain("Did you mean --max-iterations?");
  expect([model.sessions.length, hasLoop(bench)]).toEqual([0, false]);
});

test("an installed copy finds ralph on PATH, and cancels a loop left by another session", async ({ bench, model }) => {
  const [copy, bin] = [join(bench.root, "cache dir/plugin"), join(bench.root, "bin")];
  cpSync(PLUGIN, copy, { recursive: true });
  mkdirSync(bin);
  symlinkSync(LAUNCHER, join(bin, "ralph"));
  bench.file("checkout/.claude/ralph-loop.local.md", "---\nactive: true\nsession_id: gone\n---\n\nFix it\n");
  model.queue(say("Cancelled."));
  const options = { flags: ["--plugin-dir", copy], variables: { PATH: `${bin}:${bench.env.PATH}` } };
  expect(await types(bench, "/cancel-ralph", options)).toContain("another session's loop is cancelled");
  expect(hasLoop(bench)).toBe(false);
});

test("another tool called ralph is never run, and the session can still stop", async ({ bench }) => {
  bench.file("checkout/.claude/ralph-loop.local.md", "");
  bench.file("bin/ralph", "#!/bin/sh\necho the other ralph\nexit 2\n", 0o755);
  const variables = {
    PATH: `${bench.root}/bin:${bench.env.PATH}`,
    CLAUDE_PLUGIN_ROOT: bench.cwd,
    CLAUDE_PROJECT_DIR: bench.cwd,
  };
  const hook = (event) => run(bench, "sh", [join(PLUGIN, "hooks/run.sh"), event], { variables });
  const output = expect.stringMatching(/^The ralph plugin needs the ralph command/);
  expect([await hook("stop"), await hook("start")]).toEqual([
    { code: 1, output },
    { code: 2, output },
  ]);
});

test("bad input never keeps a session from stopping", async ({ bench }) => {
  const hook = (event) => run(bench, process.execPath, [LAUNCHER, "hook", event], { input: "{" });
  expect(await hook("stop")).toEqual({
    code: 0,
    output: expect.stringMatching(/^\{"systemMessage":"ralph: The hook's input is not JSON/),
  });
  expect(await hook("stpo")).toMatchObject({ code: 1 });
});
