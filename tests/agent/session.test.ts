import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { parseReport } from "../../src/agent/api/report.ts";
import { parseTranscriptLine, readFinishedSession } from "../../src/agent/claude/transcript.ts";
import { Secrets } from "../../src/system/secrets.ts";
import { TOKEN } from "../support/model/model.ts";
import {
  apiError,
  bash,
  billedToCredits,
  costing,
  hang,
  loginExpired,
  onCredits,
  onExtraUsage,
  overloaded,
  planLimit,
  report,
  say,
  together,
  tool,
  unknownModel,
  write,
} from "../support/model/turns.ts";
import { test } from "./fixture.ts";

const done = report({ outcome: "done", summary: "Did it.", unchecked: ["Safari"] });

test("a session gives its report, events and a private transcript that tells the same", async ({ bench, model }) => {
  const secrets = new Secrets();
  secrets.add("hunter2-hunter2");
  model.queue(
    write("a.txt", "usage limit reached, 401 hunter2-hunter2"),
    together(bash("cat a.txt"), bash("terraform plan")),
    together(say("Finished 🎉"), done),
  );
  const events = [];
  const result = await bench.run({ secrets, onEvent: (event) => events.push(event) });

  expect(result).toMatchObject({ ending: { kind: "completed" }, replied: true, finalText: "Finished 🎉" });
  expect(result.costUsd).toBeGreaterThan(0);
  expect(result.denials).toEqual([{ tool: "Bash", input: "terraform plan" }]);
  expect(parseReport(result.structured)).toEqual({ outcome: "done", summary: "Did it.", unchecked: ["Safari"] });
  expect(model.sessions).toMatchObject([{ prompt: "Do the work.", credential: TOKEN }]);
  expect(events).toContainEqual({ kind: "started", model: result.model });
  expect(events).toContainEqual({ kind: "tool-call", tool: "Bash", description: "cat a.txt", subagent: false });
  expect(events.find(({ kind }) => kind === "rate-limit").week).toEqual({
    percent: 20,
    resetsAt: model.usage.weekResetsAt,
  });

  const transcript = readFileSync(bench.transcript, "utf8");
  expect(transcript).toContain("401 [redacted]");
  expect(transcript).not.toContain("hunter2");
  expect(statSync(bench.transcript).mode & 0o777).toBe(0o600);
  expect(transcript.split("\n").flatMap(parseTranscriptLine)).toEqual(events);
  expect(await readFinishedSession(bench.transcript)).toEqual({ ...result, durationMs: expect.any(Number) });
});

test("the model gets the repo's instructions and the prompt as plain text, and nothing of the owner's", async ({
  bench,
  model,
}) => {
  bench.file("checkout/CLAUDE.md", "ROOT-RULE");
  bench.file("checkout/lib/CLAUDE.md", "NESTED-RULE");
  bench.file("checkout/lib/a.txt", "a");
  bench.file("checkout/.claude/skills/tidy/SKILL.md", "---\nname: tidy\ndescription: SKILL-SUMMARY\n---\nTidy.");
  bench.file("home/notes.txt", "PRIVATE-NOTES");
  bench.file("home/.claude/CLAUDE.md", "PERSONAL-RULE");
  const prompt = `/clear @~/notes.txt ${"long thread ".repeat(17_000)}end`;
  model.queue(tool("Read", { file_path: "lib/a.txt" }), done);
  await bench.run({ prompt });

  const [{ seen, prompt: received }] = model.sessions;
  expect(received === prompt).toBe(true);
  expect(
    ["ROOT-RULE", "NESTED-RULE", "SKILL-SUMMARY", "PRIVATE-NOTES", "PERSONAL-RULE"].filter((mark) =>
      seen.includes(mark),
    ),
  ).toEqual(["ROOT-RULE", "NESTED-RULE", "SKILL-SUMMARY"]);
});

const resetsAt = 4_000_000_000_000;

test.for([
  ["a plan limit", [planLimit(resetsAt)], { kind: "account", cause: "plan-limit", resetsAt }, false],
  ["an expired login", [loginExpired()], { kind: "account", cause: "login", resetsAt: null }, false],
  ["an outage midway", [bash("true"), overloaded()], { kind: "account", cause: "outage" }, true],
  ["a mistyped model", [unknownModel()], { kind: "not-started", message: expect.stringMatching(/model/) }, false],
  ["a spent budget", [...Array(3).fill(costing({ output: 100_000 }, bash("true"))), done], { kind: "budget" }, true],
  ["paid extra usage", [onExtraUsage(bash("true")), hang()], { kind: "account", cause: "extra-usage" }, true],
  [
    "a reply on credits",
    [onCredits(bash("true")), hang()],
    { kind: "account", cause: "credits", resetsAt: null },
    true,
  ],
  ["a refusal to bill the plan", [billedToCredits()], { kind: "account", cause: "credits" }, false],
  ["any other bad request", [apiError(400, "invalid_request_error", "Bad image.")], { kind: "not-started" }, false],
])("%s is told from the result's fields", async ([, turns, ending, replied], { bench, model }) => {
  model.queue(turns);
  expect(await bench.run({ agent: { budget_usd: 1 } })).toMatchObject({ ending, replied });
  expect(await readFinishedSession(bench.transcript)).toMatchObject({ ending, replied });
});

const withKey = { variables: { ANTHROPIC_API_KEY: "sk-ant-api03-made-up" }, allowApiKey: true };

test.for([
  ["is refused", apiError(401, "authentication_error", "invalid x-api-key")],
  [
    "has no credit",
    apiError(400, "invalid_request_error", "Your credit balance is too low to access the Anthropic API."),
  ],
])("an API key that %s is named as the trouble", async ([, failure], { bench, model }) => {
  model.queue(failure);
  expect((await bench.run(withKey)).ending).toMatchObject({ kind: "account", cause: "api-key" });
});

test.for([
  ["a subscription", {}],
  ["an API key", withKey],
  ["a loop's subscription", { allowApiKey: true, allowBare: true }],
])("bare mode with %s is account trouble, and sends no request", async ([, request], { bench, model }) => {
  model.answer(() => [done]);
  const { ending } = await bench.run({ ...request, extraArgs: ["--bare"] });
  expect([ending, model.sessions]).toMatchObject([{ kind: "account", cause: "bare" }, []]);
});

test("a service that cannot be reached is an outage", async ({ bench, model }) => {
  await model.close();
  expect((await bench.run()).ending).toMatchObject({ kind: "account", cause: "outage" });
});

test("an unknown flag never starts, and says why", async ({ bench }) => {
  const { ending } = await bench.run({ extraArgs: ["--no-such-flag"] });
  expect(ending).toEqual({ kind: "not-started", message: expect.stringContaining("--no-such-flag") });
});

test.for([
  ["env", { env: { ANTHROPIC_API_KEY: "sk-ant-api03-made-up" } }],
  ["key helper", { apiKeyHelper: "echo sk-ant-api03-made-up" }],
])("an API key from the repo's %s stops the session before any request", async ([, settings], { bench, model }) => {
  bench.file("checkout/.claude/settings.json", JSON.stringify(settings));
  model.answer(() => [done]);
  expect((await bench.run()).ending).toEqual({ kind: "not-started", message: expect.stringContaining("API key") });
  expect(model.sessions).toEqual([]);
});

test("an interrupt keeps the cost, and ends a daemon that ignores TERM", async ({ bench, model }) => {
  const daemon = "trap '' TERM; echo $$ > pid; echo up > ready; exec sleep 600";
  bench.file(
    "checkout/scripts/serve",
    `#!/bin/sh\nmkfifo ready\nsetsid sh -c "${daemon.replaceAll("$", "\\$")}" >/dev/null 2>&1 &\ncat ready`,
    0o755,
  );
  const stop = new AbortController();
  model.queue(bash("scripts/serve"), () => stop.abort(), hang());
  const result = await bench.run({ signal: stop.signal, graceMs: 60_000 });

  expect(result.ending).toEqual({ kind: "interrupted" });
  expect(result.costUsd).toBeGreaterThan(0);
  const status = `/proc/${Number(readFileSync(join(bench.cwd, "pid"), "utf8"))}/status`;
  await expect
    .poll(() => !existsSync(status) || /zombie/.test(readFileSync(status, "utf8")), { timeout: 20_000 })
    .toBe(true);
});
