import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir, userInfo } from "node:os";
import { dirname, join } from "node:path";
import { stringify } from "yaml";
import { isResidentBusy, type Order, startInResident } from "./resident/resident.ts";

export const LAUNCHER = join(import.meta.dirname, "../../bin/ralph.js");
/** Shared by all tests, so that the bundle is made once. */
export const BUNDLE_CACHE = join(tmpdir(), `ralph-test-cache-${userInfo().uid}`);
const SHIFT_CLOCK = join(import.meta.dirname, "shift-clock.cjs");
const HOLD_TIMERS = new URL("hold-timers.mjs", import.meta.url);

/** How long after its result or its interrupt an agent that stays gets TERM, and then KILL. */
export const AGENT_GRACE_TIMERS = [5000, 10_000];

/** Node's arguments for a ralph whose timers of these lengths, in milliseconds, wait for the test. */
export const holdingTimers = (delays: number[]): string[] =>
  delays.length > 0 ? ["--import", `${HOLD_TIMERS}?${delays.map((ms) => `ms=${ms}`).join("&")}`] : [];

const isMap = (value) => value?.constructor === Object;
const merged = (base, change) =>
  Object.fromEntries(
    Object.entries({ ...base, ...change }).map(([key, value]) => [
      key,
      isMap(value) && isMap(base[key]) ? merged(base[key], value) : value,
    ]),
  );

/** The real `ralph` command, with a scratch HOME and an environment built from nothing. */
export function ralphCommand({ home, config: initial, variables, clock }) {
  let config = initial;
  const configFile = join(home, ".config/ralph/config.yaml");
  const state = join(home, ".local/state/ralph");
  const running = new Set<{ ended: Promise<unknown>; kill(): void }>();
  /** Set or delete entries to change what ralph is started with. */
  const env: Record<string, string> = {
    PATH: [dirname(process.execPath), "/usr/local/bin", "/usr/bin", "/bin"].join(":"),
    HOME: home,
    TZ: "UTC",
    LANG: "C.UTF-8",
    XDG_CACHE_HOME: BUNDLE_CACHE,
    // Keeps systemd-inhibit away from the machine's own bus.
    DBUS_SYSTEM_BUS_ADDRESS: `unix:path=${join(home, "no-bus")}`,
    ...variables,
  };
  /** Set these to start another checkout's ralph, to start it in another folder, or to have `exitsWith` use the resident. */
  const launch = { launcher: LAUNCHER, cwd: home, usesResident: false };
  const surroundings = () => ({
    cwd: launch.cwd,
    env: { ...env, STORY_CLOCK_SHIFT_MS: String(clock.now() - Date.now()) },
  });

  function configure(change): void {
    config = merged(config, change);
    mkdirSync(dirname(configFile), { recursive: true });
    // A daemon that polls in the middle of a plain write would find the file empty.
    writeFileSync(`${configFile}.new`, stringify(config));
    renameSync(`${configFile}.new`, configFile);
  }

  /** `ended` settles with the exit code and the output. */
  function start(...args: string[]) {
    return startHolding([], ...args);
  }

  /** Like `start`, but timers of these lengths wait for `firesTimers`. */
  function startHolding(delays: number[], ...args: string[]) {
    const preload = ["--require", SHIFT_CLOCK, ...holdingTimers(delays)];
    const child = spawn(process.execPath, [...preload, launch.launcher, ...args], {
      ...surroundings(),
      stdio: ["ignore", "pipe", "pipe"],
    });
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"])
      child[name].setEncoding("utf8").on("data", (text) => (output[name] += text));
    const ended = once(child, "close").then(([code, signal]) => ({ code, signal, ...output }));
    const kill = (signal: NodeJS.Signals = "SIGKILL") => void child.kill(signal);
    return track({ child, output, ended, kill, firesTimers: () => kill("SIGUSR2") });
  }

  /** Like `start`, for a command that gets no signal but SIGKILL. */
  function startQuickly(args: string[], options: Partial<Order> = {}) {
    return track(startInResident({ args, ...surroundings(), ...options }));
  }

  function track(command) {
    running.add(command);
    void command.ended.then(() => running.delete(command));
    return command;
  }

  /** In the resident if the story uses it and it is free, and otherwise through the launcher. */
  function startCheaply(...args: string[]) {
    const isQuick = launch.usesResident && launch.launcher === LAUNCHER && !isResidentBusy();
    return isQuick ? startQuickly(args) : start(...args);
  }

  /** Throws unless it exits with `code`. */
  async function exitsWith(code: number, ...args: string[]) {
    const result = await startCheaply(...args).ended;
    if (result.code === code) return result;
    throw new Error(
      `ralph ${args.join(" ")} ended with ${result.code ?? result.signal}, not ${code}:\n${result.stdout}${result.stderr}`,
    );
  }

  configure({});
  return {
    ...{ env, launch, state, configFile, configure, start, startHolding, startQuickly, startCheaply, exitsWith },
    /** Adds a repo to the config, or changes its settings there. */
    configureRepo(name: string, settings = {}): void {
      const known = config.repos.some((repo) => repo.name === name);
      configure({
        repos: (known ? config.repos : [...config.repos, { name }]).map((repo) =>
          repo.name === name ? merged(repo, settings) : repo,
        ),
      });
    },
    runs: (...flags: string[]) => exitsWith(0, "run", ...flags),
    failsToRun: (...flags: string[]) => exitsWith(1, "run", ...flags),
    plans: async (...flags: string[]) =>
      JSON.parse((await exitsWith(0, "run", "--dry-run", "--json", ...flags)).stdout),
    losesDatabase(): void {
      for (const suffix of ["", "-wal", "-shm"]) rmSync(join(state, `ralph.db${suffix}`), { force: true });
    },
    async close(): Promise<void> {
      for (const { kill } of running) kill();
      await Promise.all([...running].map(({ ended }) => ended));
    },
  };
}
