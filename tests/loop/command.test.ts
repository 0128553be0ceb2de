import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect } from "vitest";
import { parseLoopFlags, parseModel } from "../../src/cli/loop-flags.ts";
import { findSource } from "../../src/loop/read-source.ts";
import { REAL_CLAUDE } from "../support/model/model.ts";
import { bash, hang, misbehave, say, together, write } from "../support/model/turns.ts";
import { eventually } from "../support/phone.ts";
import { AGENT_GRACE_TIMERS } from "../support/ralph-command.ts";
import { done, test } from "./project.ts";

test("real Claude Code finishes a three-task file in three iterations and three commits", async ({
  project,
  model,
}) => {
  project.useRealClaude();
  project.commit("task.md", "Do one task.\r\n- [ ] a\r\n- [ ] b\r\n- [ ] c\r\n");
  model.answer((prompt) => {
    const name = /- \[ \] (\w)/.exec(prompt)[1];
    const words = `<commit_message>Do task ${name}</commit_message>`;
    const tick = bash(`sed -i 's/\\[ \\] ${name}/[x] ${name}/' task.md`);
    return [together(write(`${name}.txt`, name), tick), name === "c" ? done(words) : say(words)];
  });

  const { code, stdout, stderr } = await project.ralph("./task.md");

  expect(stderr).toContain("Iteration 3 took");
  expect([code, stdout]).toEqual([0, expect.stringMatching(/^Completed\.\n3 iterations/)]);
  expect(project.subjects()).toEqual(["Do task a", "Do task b", "Do task c"]);
  expect(project.git("status", "--porcelain")).toBe("");
  expect(model.sessions[1].prompt).toBe("Do one task.\r\n- [x] a\r\n- [ ] b\r\n- [ ] c\r\n");
  expect(model.sessions[1].seen).not.toContain("Do task a</");
  expect(model.sessions[1].seen).toContain("<promise>BLOCKED: the reason</promise>");
  expect(model.sessions[0].model).toContain("opus");

  const folder = join(project.home, ".ralph/history");
  const [name] = readdirSync(folder);
  const history = JSON.parse(readFileSync(join(folder, name), "utf8"));
  expect(history).toMatchObject({
    ...{ id: name.replace(".json", ""), projectRoot: project.cwd, result: "completed" },
    ...{ timestamp: expect.any(Number), totalDuration: expect.any(Number), prompt: model.sessions[0].prompt },
    iterations: [null, null, "COMPLETE"].map((promiseTag, index) => ({
      ...{ number: index + 1, promiseTag, duration: expect.any(Number) },
      output: expect.stringContaining("Do task"),
    })),
  });
  writeFileSync(join(folder, "broken.json"), "{");
  const list = await project.ralph("history");
  expect(list.stdout).toMatch(new RegExp(`${history.id} +completed +3 .* app +task.md`));
  expect(list.stderr).toContain("broken.json");
  expect((await project.ralph("history", history.id.slice(-4))).stdout).toMatch(
    /Iteration 3: .*COMPLETE, commit \w{7}/,
  );
});

test("a prompt on stdin arrives byte for byte, and --json prints only the history", async ({ project, model }) => {
  const prompt = "/help don't (a|b); $HOME\n---\n@~/notes.txt 日本語\n\n";
  model.queue(say("Not yet."));
  const { code, stdout } = await project.start(["loop", "-m", "1", "--json", "--no-gate"], { input: prompt }).ended;
  expect(model.sessions.map((session) => session.prompt)).toEqual([prompt]);
  expect([code, JSON.parse(stdout)]).toMatchObject([3, { result: "limit", prompt }]);
});

test("headless, a block exits with 4 and notifies, and a decision exits with 5", async ({ project, model }) => {
  const notified = project.stub(process.platform === "darwin" ? "osascript" : "notify-send");
  model.queue(say("<promise>DECIDE: REST or GraphQL?</promise>"));
  model.queue(say("<promise>BLOCKED: \u001b[2JDocker is down</promise>"));
  expect(await project.ralph("Build the API", "--no-gate", "--no-notify")).toMatchObject({ code: 5 });
  expect(notified()).toBeNull();
  const { code, stdout } = await project.ralph("--no-gate", "Build the API");
  expect([code, stdout.split("\n")[0]]).toEqual([4, "Blocked: Docker is down"]);
  expect(notified().slice(-2)).toEqual(["ralph loop in app", "Blocked: Docker is down"]);
});

test.for([
  [["looop"], "Did you mean: ralph loop"],
  [["stauts"], "Did you mean: ralph status"],
  [["refactor"], "Did you mean to start a loop?"],
  [["--config", "./ralph.yaml", "rnu"], "Did you mean: ralph run"],
  [["./tsak.md"], "tsak.md does not exist"],
  [["loop"], "The loop needs a prompt"],
  [["history", "nope"], 'No loop has the id "nope"'],
])("ralph %j is refused, and starts nothing", async ([args, message], { project, model }) => {
  expect(await project.ralph(...args)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  expect(model.sessions).toEqual([]);
});

test.for([
  [["-m", "0"], "--max is"],
  [["-m", "3.5"], "--max is"],
  [["-m", "99999"], "--max is"],
  [["-m", "3", "-u"], "cannot be used with"],
  [["--timeout", "30"], "with a unit"],
  [["--budget-usd", "2,50"], "--budget-usd is"],
  [["--verify", ""], "--verify is"],
  [["-s", "<promise> </promise>"], "--signal is"],
  [["fix", "it"], "one prompt or file"],
  [["stop"], "is not a prompt"],
])("the flags %j are refused", ([args, message]) => {
  expect(() => parseLoopFlags(args)).toThrow(message);
});

test("the defaults are 200 iterations of opus with auto-commit and the gate, and no sandbox", () => {
  const { flags } = parseLoopFlags(["-u"]);
  expect(flags).toMatchObject({ max: 200, unlimited: true, model: "opus", autoCommit: true, gate: true });
  expect(flags.sandbox).toBeUndefined();
  expect(parseLoopFlags(["--no-auto-commit"]).flags.autoCommit).toBe(false);
});

test("a prompt may open with a list or with front matter", () => {
  expect(parseLoopFlags(["- fix it", "-m", "3"])).toMatchObject({ argument: "- fix it", flags: { max: 3 } });
  expect(parseLoopFlags(["-s", "-- END --", "---\na: b"])).toMatchObject({
    argument: "---\na: b",
    flags: { signal: "-- END --" },
  });
});

test("a model is an alias, a Claude name, or the gateway's own", () => {
  expect(["Opus", "sonnet[1m]", "us.anthropic.claude-x:0"].map((name) => parseModel(name, {}))).toEqual([
    ...["opus", "sonnet[1m]", "us.anthropic.claude-x:0"],
  ]);
  expect(parseModel("local-7b", { ANTHROPIC_MODEL: "local-7b" })).toBe("local-7b");
  expect(() => parseModel("sonet", {})).toThrow(expect.objectContaining({ hint: "Did you mean: --model sonnet" }));
  expect(() => parseModel("--help", {})).toThrow("is not a Claude model");
});

test.for([
  ["task.md", "file"],
  ["docs/plan", "file"],
  ["./my tasks.md", "file"],
  ["~/PROMPT.TXT", "file"],
  ["Fix the links in docs/index.md", "text"],
  ["refactor", "text"],
  ["word ".repeat(2000), "text"],
])("a missing %.30s is a %s", ([argument, kind]) => {
  expect(findSource(argument, "/nonexistent", "/nonexistent").kind).toBe(kind);
});

test("the pre-flight names what is missing, and --preflight-only starts nothing", async ({ project, model }) => {
  const { code, stdout } = await project.ralph("loop", "Do the work", "--preflight-only");
  expect([code, stdout, model.sessions]).toEqual([0, expect.stringMatching(/✓ claude .*2\.1\.358/), []]);

  project.write("empty.md", "\ufeff \r\n");
  await expect(project.loop({ file: "empty.md" })).rejects.toThrow("is empty");
  project.env.HOME = join(project.root, "other");
  mkdirSync(project.env.HOME);
  writeFileSync(join(project.env.HOME, ".ralph"), "");
  await expect(project.loop()).rejects.toThrow(".ralph cannot be written");
  project.remove("claude");
  await expect(project.loop()).rejects.toThrow("Claude Code was not found");
});

test("a second loop is refused while the first runs, and Ctrl+C ends that with 130", async ({ project, model }) => {
  const waiting = hang();
  model.queue(write("half.txt", "half"), waiting);
  const first = project.start(["loop", "Do the work", "--no-gate", "--json"]);
  await waiting.reached;
  await expect(project.loop()).rejects.toThrow("Another loop is running");
  first.child.kill("SIGINT");
  const { code, stdout } = await first.ended;
  expect([code, JSON.parse(stdout).result]).toEqual([130, "interrupted"]);
  expect(project.git("status", "--porcelain")).toBe("?? half.txt");
});

test.runIf(process.platform === "linux")(
  "a second Ctrl+C ends an agent that will not stop",
  async ({ project, model }) => {
    model.queue(bash("echo $PPID > ../agent.pid"), misbehave({ do: "freeze" }));
    const { child, ended } = project.start(["loop", "Do the work", "--no-gate", "-v"], {
      heldTimers: AGENT_GRACE_TIMERS,
    });
    const pidFile = join(project.root, "agent.pid");
    await new Promise((resolve) => child.stderr.on("data", (chunk) => chunk.includes("Frozen.") && resolve(null)));
    // Two signals that are sent together arrive as one, so it is pressed until it takes.
    await expect.poll(() => child.kill("SIGINT"), { timeout: 60_000 }).toBe(false);
    expect(await ended).toMatchObject({ code: 130, stdout: "" });
    const stat = `/proc/${readFileSync(pidFile, "utf8").trim()}/stat`;
    await eventually(() => expect(existsSync(stat) && !readFileSync(stat, "utf8").includes(") Z")).toBe(false));
  },
);

test("after a loop, `claude --continue` resumes the person's own session", async ({ project, model }) => {
  project.useRealClaude();
  const claude = (...args) =>
    execa(REAL_CLAUDE, ["-p", ...args], { cwd: project.cwd, env: project.env, extendEnv: false, input: "" });
  model.answer((prompt) => [prompt.includes("Sweep the yard") ? done() : say("Noted.")]);

  await claude("My parrot is called Ada.");
  expect((await project.loop({ prompt: "Sweep the yard." })).outcome).toEqual({ kind: "completed" });
  await claude("--continue", "What is it called?");

  const { seen } = model.sessions.find((session) => session.seen.includes("What is it called?"));
  expect(seen).not.toContain("Sweep the yard");
  expect(seen).toContain("My parrot is called Ada.");
});
