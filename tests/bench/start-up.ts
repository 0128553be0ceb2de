import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { writeAtomically } from "../../src/system/files.ts";
import { LAUNCHER } from "../support/ralph-command.ts";
import { INSTANT_CLAUDE, onStage } from "./stage.ts";
import { ratio, run, sideBySide } from "./timing.ts";

const PEER = "ralphy-cli@4.7.2";
const STATE = `---\nactive: true\niteration: 1\nsession_id: bench\nmax_iterations: 0\ncompletion_promise: "DONE"\nstarted_at: "2026-01-01T00:00:00Z"\n---\n\nGo on.\n`;

/** Timed by a shell, because forking this large process would add to both sides and flatter the ratio. */
function node(args, options, expected = 0) {
  const script = 'TIMEFORMAT=%R; time "$@"';
  const all = { encoding: "utf8", ...options };
  const { status, stdout, stderr } = spawnSync("bash", ["--norc", "-c", script, "-", process.execPath, ...args], all);
  if (status !== expected) throw new Error(`node ${args.join(" ")} ended with ${status}:\n${stdout}${stderr}`);
  return { stdout, ms: Number(/[\d.]+\n$/.exec(stderr)[0]) * 1000 };
}

export const statusBar = () =>
  onStage(async ({ owner, ralph: { env, runs } }) => {
    await owner.filesReadyIssue("Issue");
    await runs();
    const bar = () => {
      const result = node([LAUNCHER, "status", "--bar"], { env });
      if (/not run yet|error/.test(result.stdout)) throw new Error(`The bar did not read the state: ${result.stdout}`);
      return result;
    };
    return ratio(...(await sideBySide(41, bar, () => node(["-e", "0"], { env }))), 2);
  });

export const stopHook = () =>
  onStage(async ({ ralph: { env }, dir: cwd }) => {
    const input = JSON.stringify({
      session_id: "bench",
      cwd,
      hook_event_name: "Stop",
      stop_hook_active: false,
      last_assistant_message: "Not yet.",
    });
    writeAtomically(join(cwd, ".claude/ralph-loop.local.md"), STATE);
    const hook = () => {
      const result = node([LAUNCHER, "hook", "stop"], { env, cwd, input });
      if (!result.stdout.includes('"block"')) throw new Error("The hook did not block.");
      return result;
    };
    return ratio(...(await sideBySide(41, hook, () => node(["-e", "0"], { env }))), 2);
  });

/**
 * ralph's own time is what 20 more iterations add to a run, less the time that the agent takes by itself.
 * `peerFolder` is where the peer is installed already; without it, it is installed from npm. */
export const loopAgainstPeer = (peerFolder?: string) =>
  onStage(async ({ ralph, dir }) => {
    const [bin, cwd, prefix] = [join(dir, "bin"), join(dir, "checkout"), peerFolder ?? join(dir, "peer")];
    for (const folder of [bin, cwd]) mkdirSync(folder);
    if (!peerFolder) await run("npm", ["install", "--ignore-scripts", "--prefix", prefix, PEER]);
    rmSync(ralph.configFile);
    symlinkSync(INSTANT_CLAUDE, join(bin, "claude"));
    const options = { cwd, env: { ...ralph.env, PATH: `${bin}:${ralph.env.PATH}`, BENCH_WORK: "echo x >> work.txt" } };
    await run(
      "bash",
      [
        "-c",
        "git init -q -b work && git -c user.name=owner -c user.email=owner@example.com commit -q --allow-empty -m Start",
      ],
      options,
    );
    const iterating = (times, args, code) => () => {
      writeFileSync(join(cwd, "PRD.md"), Array.from({ length: times }, (_, index) => `- [ ] Task ${index}\n`).join(""));
      writeFileSync(join(cwd, "work.txt"), "");
      const result = node(args, options, code);
      if (readFileSync(join(cwd, "work.txt"), "utf8") !== "x\n".repeat(times))
        throw new Error(`${args[0]} did not iterate ${times} times.`);
      return result;
    };
    const flags = ["--no-auto-commit", "--no-gate", "--no-notify", "--headless"];
    const ours = (times) => iterating(times, [LAUNCHER, "loop", "Do the next task", "--max", `${times}`, ...flags], 3);
    const peer = [
      join(prefix, "node_modules/ralphy-cli/bin.js"),
      "--claude",
      "--no-commit",
      "--no-browser",
      "--prd",
      "PRD.md",
    ];
    const agentAlone = () => run("bash", ["-c", "for _ in {1..20}; do claude -p </dev/null; done"], options);
    const [twenty, forty, agent, theirs] = await sideBySide(7, ours(20), ours(40), agentAlone, iterating(20, peer, 0));
    const own = (forty - twenty - agent) / 20;
    const whole = `20 in all take ${Math.round(twenty)} ms, and ${Math.round(theirs)} ms with \`${PEER}\``;
    return { figure: `${own.toFixed(1)} ms (${whole})`, met: own <= 30 };
  });
