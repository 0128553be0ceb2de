import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { bash, commit, hang } from "../support/model/turns.ts";
import { eventually } from "../support/phone.ts";
import { APP, done } from "../support/scene.ts";
import { quickTest as test } from "../support/world.ts";

const says = async (ralph, ...args) => (await ralph.exitsWith(0, ...args)).stdout;
const json = async (ralph, ...args) => JSON.parse(await says(ralph, ...args));

test("a running job can be watched, and a pause lets it finish but starts no other", async ({
  owner,
  agent,
  ralph,
  clock,
}) => {
  await owner.filesReadyIssue("Export <b> & \x1b[31mmore");
  await owner.filesReadyIssue("Second");
  const busy = hang();
  agent.does(bash("printf 'al%s\\033[2J' pha"), busy, commit("bundle.ts"), done());
  const logs = ralph.start("logs", "-f");
  const run = ralph.start("run");
  await busy.reached;
  await eventually(() => expect(logs.output.stdout).toMatch(/── acme\/app#1 .*▸ Bash: printf.*\n {4}alpha\n/s));
  await eventually(async () =>
    expect(await json(ralph, "status", "--bar")).toMatchObject({
      text: "▶ #1",
      class: ["running", "active"],
      tooltip: expect.stringContaining("acme/app#1 — Export &lt;b&gt; &amp; more\n  Bash: printf"),
      percentage: 20,
    }),
  );
  expect(await json(ralph, "status", "--json")).toMatchObject({
    running: [{ repo: APP, number: 1, kind: "implement" }],
    queue: [{ number: 2 }],
    sandbox: { on: true },
  });

  expect(await says(ralph, "pause", "--for", "2h")).toContain("will finish");
  busy.release();
  expect(await run.ended).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("Run ended: ralph is paused until"),
  });
  expect([agent.sessions(), (await owner.pulls(APP)).length]).toEqual([1, 1]);
  expect((await ralph.plans("--now")).holds).toMatchObject([{ number: 2, reason: "paused" }]);
  await eventually(() => expect(logs.output.stdout).toContain("Ended: completed."));
  expect(await says(ralph, "logs", "ACME/app#3")).toBe(logs.output.stdout);
  expect(await says(ralph, "status")).toMatch(
    /^Paused for another [12]h.*Queue:\n {2}implement acme\/app#2.*Next start +Tue 22:/s,
  );
  expect(await json(ralph, "why", "acme/app#1", "--json")).toMatchObject({ state: "in-review" });

  clock.advance("2h");
  expect(await says(ralph, "why", "acme/app#2")).toBe("acme/app#2 — Second\nIt is next in the queue.\n");
});

test("stop interrupts a run in another process, and its work goes on after resume", async ({ owner, agent, ralph }) => {
  const issue = await owner.filesReadyIssue("Export a bundle");
  const busy = hang();
  agent.does(commit("first.ts"), busy);
  const run = ralph.start("run");
  await busy.reached;
  expect(await says(ralph, "stop")).toContain("Stopped acme/app#1");
  expect(await run.ended).toMatchObject({ code: 130 });
  expect(await owner.labelsOn(issue)).toEqual(["ready"]);
  expect(await json(ralph, "status", "--bar")).toMatchObject({ class: ["paused"] });

  await says(ralph, "resume");
  agent.commits("second.ts");
  await ralph.runs();
  const [pull] = await owner.pulls(APP);
  expect(await owner.files(APP, pull.head)).toEqual(["README.md", "first.ts", "second.ts"]);
});

test("sleep is held off only while a job runs, and a killed run holds and shows nothing", async ({
  owner,
  agent,
  ralph,
  dir,
}) => {
  const [bin, record] = [join(dir, "bin"), join(dir, "inhibited")];
  mkdirSync(bin);
  const script = `#!/bin/sh\necho "$1" >> ${record}; shift $(($# - 1)); "$@"; echo released >> ${record}`;
  writeFileSync(join(bin, "systemd-inhibit"), script, { mode: 0o755 });
  ralph.env.PATH = `${bin}:${ralph.env.PATH}`;
  await ralph.runs();
  expect(existsSync(record)).toBe(false);

  await owner.filesReadyIssue("Export a bundle");
  const busy = hang();
  agent.does(busy);
  const run = ralph.start("run");
  await busy.reached;
  await eventually(() => expect(readFileSync(record, "utf8")).toBe("--what=sleep\n"));
  run.kill();
  await run.ended;
  await eventually(() => expect(readFileSync(record, "utf8")).toBe("--what=sleep\nreleased\n"));
  expect(await json(ralph, "status", "--bar")).toMatchObject({ class: ["idle"] });
});

test("why answers for issues that are held, and for those that ralph ignores", async ({ owner, ralph, github }) => {
  const plain = await owner.filesIssue(APP, "An idea");
  await owner.filesReadyIssue("Later", "After #1");
  await owner.closes(await owner.filesReadyIssue("Dropped"));
  const why = (subject) => json(ralph, "why", subject, "--json");
  expect(await why(plain.url)).toMatchObject({ state: "ignored", reason: "not-ready", title: "An idea" });
  expect(await why("acme/app#2")).toMatchObject({ state: "held", reason: "dependency-open" });
  expect(await why("acme/app#3")).toMatchObject({ state: "ignored", reason: "closed" });
  expect((await ralph.exitsWith(1, "why", "acme/app#9")).stderr).toContain("acme/app#9 does not exist.");
  expect(github.writes()).toEqual([]);
});

test("why does not suggest handing ralph its own log", async ({ owner, ralph }) => {
  await says(ralph, "init", "--yes");
  expect(await json(ralph, "why", (await owner.logIssue()).url, "--json")).toMatchObject({ reason: "log" });
});

test("status says when the polls have stopped, and promises no start", async ({ ralph, clock }) => {
  await ralph.runs();
  clock.advance("5m");
  expect(await json(ralph, "status", "--json")).toMatchObject({ detail: "Idle.", next_start: expect.any(String) });
  clock.advance("72h");
  expect(await says(ralph, "status")).toMatch(/has not run for 3d.*ralph doctor.*Next start +none is scheduled/s);
  expect(await json(ralph, "status", "--bar")).toMatchObject({ text: "⚠ ralph", class: ["idle", "overdue"] });
});

test("before any run there is a status, a toggle, and a fix for each mistake", async ({ ralph }) => {
  writeFileSync(ralph.configFile, "repos: [");
  expect(await says(ralph, "status")).toBe("ralph has not run yet.\n");
  expect(existsSync(ralph.state)).toBe(false);
  expect((await ralph.exitsWith(1, "logs")).stderr).toContain("No agent has run yet.");
  expect((await ralph.exitsWith(2, "logs", "12")).stderr).toContain("owner/repo#N");
  expect((await ralph.exitsWith(2, "pause", "--for", "2")).stderr).toContain("--for 2h");
  expect(await says(ralph, "toggle")).toContain("Paused");
  expect(await says(ralph, "toggle")).toContain("Resumed");
  writeFileSync(join(ralph.state, "ralph.db"), "no database ".repeat(500));
  expect(await json(ralph, "status", "--bar")).toMatchObject({
    class: ["error"],
    tooltip: expect.stringContaining("damaged"),
  });
});
