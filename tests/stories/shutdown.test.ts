import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { bash, commit, hang, misbehave, together, write } from "../support/model/turns.ts";
import { AGENT_GRACE_TIMERS, holdingTimers, LAUNCHER } from "../support/ralph-command.ts";
import { APP, done } from "../support/scene.ts";
import { shellOnSmallDisk } from "../support/small-disk.ts";
import { quickTest, test, useFakeClaude, useRealClaude } from "../support/world.ts";

const SETTINGS = { agent: { allow: ["Bash"] } };

/** How long after a signal ralph gives up on its report, and then exits. A busy machine may need longer for both. */
const SHUTDOWN_TIMERS = [22_000, 27_000];

/** Runs ralph as a shell does, as the leader of a process group. */
function startInTerminal({ env }) {
  const args = [...holdingTimers(SHUTDOWN_TIMERS), LAUNCHER, "run", "--now"];
  const child = spawn(process.execPath, args, { env, detached: true, stdio: "ignore" });
  onTestFinished(() => void child.kill("SIGKILL"));
  const send = async (pid: number, signal: string) => {
    process.kill(pid, signal);
    return (await once(child, "exit"))[0];
  };
  return { SIGTERM: () => send(child.pid, "SIGTERM"), "Ctrl+C": () => send(-child.pid, "SIGINT") };
}

/** A shell command that hangs until it is ended, `times` times, and from then on passes. */
async function stall(times: number) {
  let calls = 0;
  const server = createServer((_request, response) => (++calls > times ? response.end() : undefined));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;
  return {
    command: `node -e 'require("http").get("http://127.0.0.1:${port}", (reply) => reply.resume())'`,
    /** Settles once it hangs, with a promise that settles once its process is gone. */
    reached: async () => ({ gone: once((await once(server, "request"))[1], "close") }),
  };
}

const keptFiles = ({ state }) => {
  const [mirror] = readdirSync(join(state, "mirrors"));
  const log = ["--git-dir", join(state, "mirrors", mirror), "log", "--glob=refs/attempts", "--name-only", "--format="];
  return execFileSync("/usr/bin/env", ["git", ...log], { encoding: "utf8", env: { PATH: process.env.PATH } });
};

async function filesOfOnlyPull(owner) {
  const pulls = await owner.pulls(APP);
  expect(pulls).toHaveLength(1);
  return owner.files(APP, pulls[0].head);
}

quickTest(
  "a signal during setup, the agent or verify saves the work and changes no label, and the next run resumes",
  async ({ owner, agent, model, ralph }) => {
    const [setup, tool, verify] = await Promise.all([stall(1), stall(2), stall(1)]);
    ralph.configure(SETTINGS);
    ralph.configureRepo(APP, { setup: setup.command, verify: verify.command });
    const issue = await owner.filesReadyIssue("Export a bundle");
    // Both signals have one handler. Each step gets Ctrl+C, which goes to the whole process group, and one also gets SIGTERM.
    const interrupt = async (step, signal = "Ctrl+C") => {
      const run = startInTerminal(ralph);
      const { gone } = await step.reached();
      expect(await run[signal]()).toBe(130);
      await gone;
      expect(await owner.labelsOn(issue)).toEqual(["ready"]);
      expect(await owner.commentsOn(issue)).toEqual([]);
      expect(await owner.branches(APP)).toEqual(["main"]);
    };

    await interrupt(setup);
    expect(agent.sessions()).toBe(0);

    useRealClaude({ ralph, model });
    agent.does(together(commit("committed.ts"), write("unsaved.ts", "export {};\n")), bash(tool.command));
    await interrupt(tool);
    expect(keptFiles(ralph)).toMatch(/unsaved\.ts\ncommitted\.ts/);
    expect(await owner.digest()).toContain("The work is saved, and will be resumed.");

    useFakeClaude({ ralph });
    agent.does(write("more.ts", "export {};\n"), bash(tool.command));
    await interrupt(tool, "SIGTERM");

    agent.commits("last.ts");
    await interrupt(verify);
    expect(agent.lastPrompt()).toContain("The branch already has commits.");

    await ralph.runs();
    expect(agent.sessions()).toBe(3);
    expect(await filesOfOnlyPull(owner)).toEqual(["README.md", "committed.ts", "last.ts", "more.ts", "unsaved.ts"]);
    expect((await owner.pulls(APP))[0].body).toContain("**Verified:**");
    expect(await owner.labelsOn(issue)).toEqual([]);
  },
);

test("SIGKILL mid-agent takes the agent along, and the next run goes on from its work", async ({
  owner,
  agent,
  ralph,
}) => {
  const tool = await stall(1);
  ralph.configure(SETTINGS);
  await owner.filesReadyIssue("Export a bundle");
  agent.does(together(commit("committed.ts"), write("unsaved.ts", "export {};\n")), bash(tool.command));
  const run = ralph.start("run");
  const { gone } = await tool.reached();
  run.kill();
  await Promise.all([run.ended, gone]);

  useFakeClaude({ ralph });
  agent.commits("last.ts");
  await ralph.runs();
  expect(await filesOfOnlyPull(owner)).toEqual(["README.md", "committed.ts", "last.ts", "unsaved.ts"]);
});

quickTest("SIGKILL just after the agent's result pays for no second session", async ({ owner, agent, ralph }) => {
  await owner.filesReadyIssue("Export a bundle");
  // While the agent lingers, its result is in the transcript and not yet in the database.
  agent.does(commit("bundle.ts"), misbehave({ do: "linger" }), done({ title: "Export one bundle" }));
  const run = ralph.startHolding(AGENT_GRACE_TIMERS, "run");
  const logs = join(ralph.state, "logs");
  const transcripts = () =>
    readdirSync(logs, { recursive: true, encoding: "utf8" })
      .filter((name) => name.endsWith(".jsonl"))
      .map((name) => readFileSync(join(logs, name), "utf8"));
  await expect.poll(() => transcripts().join(), { timeout: 100_000, interval: 10 }).toContain('"type":"result"');
  run.kill();
  await run.ended;
  expect(await owner.pulls(APP)).toEqual([]);

  await ralph.runs();
  expect(agent.sessions()).toBe(1);
  expect(await owner.pulls(APP)).toMatchObject([{ title: "Export one bundle" }]);
});

quickTest("a corrupt database is named with its cure, and loses no commit", async ({ owner, agent, ralph }) => {
  await owner.filesReadyIssue("Export a bundle");
  const working = hang();
  agent.does(commit("bundle.ts"), working);
  const run = ralph.start("run");
  await working.reached;
  run.kill();
  await run.ended;
  const database = join(ralph.state, "ralph.db");
  for (const file of [database, `${database}-wal`]) writeFileSync(file, "damaged ".repeat(1000));

  const { stderr } = await ralph.failsToRun();
  expect(stderr).toContain(`The database ${database} is damaged.`);
  expect(stderr).toContain(`mv "${database}" "${database}.damaged"`);
  expect(stderr).not.toMatch(/^\s+at /m);

  renameSync(database, `${database}.damaged`);
  await ralph.runs();
  expect(keptFiles(ralph)).toContain("bundle.ts");
  expect(agent.sessions()).toBe(1);
});

quickTest("a full disk is named with its cure, and loses no commit", async ({ owner, agent, ralph }) => {
  ralph.configure({ sandbox: { mode: "off" } });
  await owner.filesReadyIssue("Export a bundle");
  const shell = shellOnSmallDisk(ralph);
  const [run, filler] = [`node "${LAUNCHER}" run --now`, join(ralph.state, "filler")];
  agent.does(commit("bundle.ts"), bash(`head -c 9000000 /dev/zero > "${filler}"`), done());

  // Once as it fills up, and once when it is full from the start.
  for (const output of [await shell(run), await shell(run)]) {
    expect(output).toContain(`ralph cannot write to ${ralph.state}: the disk is full or failing.`);
    expect(output).toMatch(/Free some space.*\nexit 1\n$/);
    expect(output).not.toMatch(/^\s+at /m);
  }

  await shell(`rm "${filler}"`);
  agent.finishesEverything();
  expect(await shell(run)).toMatch(/exit 0\n$/);
  expect(await filesOfOnlyPull(owner)).toContain("bundle.ts");
});
