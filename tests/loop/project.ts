import { execFileSync, spawn } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { test as base } from "vitest";
import { resolveConfig } from "../../src/config/config.ts";
import { Controls } from "../../src/loop/core/controls.ts";
import { DEFAULT_SIGNAL } from "../../src/loop/core/signal.ts";
import { preflight } from "../../src/loop/preflight.ts";
import { startLoop } from "../../src/loop/start-loop.ts";
import { findProgram } from "../../src/system/program.ts";
import { Secrets } from "../../src/system/secrets.ts";
import { FAKE_CLAUDE, REAL_CLAUDE, type ScriptedModel, startModel } from "../support/model/model.ts";
import { say } from "../support/model/turns.ts";
import { BUNDLE_CACHE, holdingTimers, LAUNCHER } from "../support/ralph-command.ts";

export const done = (words = "All done.") => say(`${words}\n${DEFAULT_SIGNAL}`);

const TOOLS = ["git", "sh", "bash", "env", "cat", "sed", "mkdir", "rm", "touch", "grep", "ln", "bwrap"];
const DEFAULTS = {
  ...{ maxIterations: 10, signal: DEFAULT_SIGNAL, model: "opus", skipPermissions: false, autoCommit: true },
  ...{ verify: null, worktree: false, budgetUsd: null, timeoutMs: 100_000, gate: false, debug: false },
};

/** A person's home and checkout. PATH holds only what is named here, so no test finds this machine's docker or desktop. */
function makeProject(root: string, model: ScriptedModel) {
  const [home, cwd, bin] = ["home", "app", "bin"].map((name) => join(root, name));
  for (const folder of [home, cwd, bin]) fs.mkdirSync(folder);
  const links = { node: process.execPath, claude: FAKE_CLAUDE };
  for (const name of TOOLS) links[name] = findProgram(name, "/usr/bin:/bin:/usr/local/bin");
  for (const [name, target] of Object.entries(links)) if (target) fs.symlinkSync(target, join(bin, name));
  fs.writeFileSync(join(home, ".gitconfig"), "[user]\nname = owner\nemail = owner@example.com\n");
  const env: Record<string, string> = { PATH: bin, HOME: home, XDG_CACHE_HOME: BUNDLE_CACHE, ...model.environment() };
  const git = (...args: string[]) => execFileSync("git", args, { cwd, env, encoding: "utf8" }).trimEnd();
  const write = (path: string, contents: string | Buffer, mode = 0o644) => {
    fs.mkdirSync(dirname(join(cwd, path)), { recursive: true });
    fs.writeFileSync(join(cwd, path), contents, { mode });
  };
  const commit = (path: string, contents: string) => {
    write(path, contents);
    git("add", path);
    git("commit", "-qm", `Start ${path}`);
  };
  git("init", "-q", "-b", "main", "--template=");
  commit("README.md", "# App\n");

  function start(args: string[], { input = "", heldTimers = [] } = {}) {
    const child = spawn(process.execPath, [...holdingTimers(heldTimers), LAUNCHER, ...args], { cwd, env });
    child.stdin.on("error", () => {}).end(input);
    const exit = new Promise((resolve) => child.on("close", resolve));
    const ended = Promise.all([exit, text(child.stdout), text(child.stderr)]);
    return { child, ended: ended.then(([code, stdout, stderr]) => ({ code, stdout, stderr })) };
  }

  /** Runs a loop in this process, on a clock that jumps over every wait. `person` makes it attended. */
  async function loop({ prompt = "Do the work.", file = null, person = null, onWait = () => {}, ...rest } = {}) {
    const { sandbox = null, agent = {}, settings = {}, ...changes } = rest;
    const source = file ? { kind: "file", path: join(cwd, file) } : { kind: "text", text: prompt };
    const options = { ...DEFAULTS, source, ...changes };
    let skipped = 0;
    const clock = {
      now: () => Date.now() + skipped,
      async sleepUntil(time) {
        skipped = time - Date.now();
        onWait();
      },
    };
    const config = resolveConfig({ agent, ...settings }, { file: null, timezone: "UTC", expand: (path) => path });
    const host = { cwd, env, config, clock, secrets: new Secrets() };
    const controls = new Controls(person !== null);
    const events = [];
    const emit = (event) => {
      events.push(event);
      person?.(event, controls);
    };
    const checked = await preflight(options, host, controls.signal);
    const result = await startLoop({ options, host, checked, sandbox, controls, emit });
    const only = (kind) => events.filter((event) => event.kind === kind);
    return { ...result, only, warnings: only("warning").map(({ text }) => text) };
  }

  const remove = (name: string) => fs.rmSync(join(bin, name), { force: true });
  return {
    ...{ root, home, cwd, env, git, write, commit, start, loop, remove },
    ralph: (...args: string[]) => start(args).ended,
    read: (path: string) => fs.readFileSync(join(cwd, path), "utf8"),
    subjects: () =>
      git("log", "--reverse", "--format=%s", "--invert-grep", "--grep=^Start ").split("\n").filter(Boolean),
    useRealClaude() {
      remove("claude");
      fs.symlinkSync(REAL_CLAUDE, join(bin, "claude"));
    },
    /** Puts a program on PATH that notes its arguments, and gives the function that reads them. */
    stub(name: string, body = "") {
      const record = join(root, `${name}.args`);
      fs.writeFileSync(join(bin, name), `#!/bin/sh\nprintf '%s\\0' "$@" > '${record}'\n${body}\n`, { mode: 0o755 });
      return () => (fs.existsSync(record) ? fs.readFileSync(record, "utf8").split("\0").slice(0, -1) : null);
    },
  };
}

export const test = base.extend<{ model: ScriptedModel; project: ReturnType<typeof makeProject> }>({
  // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's needs from this pattern
  model: async ({}, use) => {
    const model = await startModel();
    await use(model);
    await model.close();
  },
  project: async ({ model }, use) => {
    const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "ralph-loop-")));
    await use(makeProject(root, model));
    fs.rmSync(root, { recursive: true, force: true });
  },
});
