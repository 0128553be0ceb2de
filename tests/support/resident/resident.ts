// A ralph that stays loaded between commands, as the daemon does between runs. Starting Node and loading ralph
// would otherwise be half of what a story costs.
import { type ChildProcess, spawn } from "node:child_process";

import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { buildSync } from "esbuild";

export interface Order {
  args: string[];
  env: Record<string, string>;
  cwd: string;

  /** Back-offs and polls pass a hundred times as fast. Timeouts keep their length. */
  hurries?: boolean;
  /** Kills the resident once it has started this many programs, just before it starts the next. */
  killAtProgram?: number;
}

/** What the resident writes to stdout and to stderr when a command is over. */
const END = /\0exit (\d+)\0$/;
/** Optimising, and collecting garbage on other threads, cost more CPU than they save here. */
const FLAGS = ["--no-opt", "--liftoff-only", "--single-threaded-gc"];

let bundle: string | undefined;
let child: ChildProcess | undefined;
let isBusy = false;

export const isResidentBusy = () => isBusy;

/** Starts one command. `kill` ends the resident's process, and the next command gets a new one. */
export function startInResident(order: Order) {
  if (!child?.connected || child.killed) child = startResident();
  const resident = child;
  const output = { stdout: "", stderr: "" };
  const finished = ["stdout", "stderr"].map(
    (name) =>
      new Promise<number>((resolve) =>
        resident[name].on("data", (text) => {
          output[name] += text;
          const end = END.exec(output[name]);
          if (!end) return;
          output[name] = output[name].slice(0, end.index);
          resolve(Number(end[1]));
        }),
      ),
  );
  const ended = new Promise<{ code: number | null; signal: NodeJS.Signals | null }>((resolve) => {
    resident.on("close", (code, signal) => resolve({ code, signal }));
    void Promise.all(finished).then(([code]) => resolve({ code, signal: null }));
  }).then((ending) => {
    for (const emitter of [resident.stdout, resident.stderr]) emitter.removeAllListeners("data");
    resident.removeAllListeners("close");
    isBusy = false;
    return { ...ending, ...output };
  });
  isBusy = true;
  resident.send(order);
  return { child: resident, ended, kill: () => void resident.kill("SIGKILL") };
}

/** It ends by itself, once the process that started it has gone. */
function startResident(): ChildProcess {
  bundle ??= makeBundle();
  const resident = spawn(process.execPath, [...FLAGS, "--input-type=module"], {
    env: {},
    stdio: ["pipe", "pipe", "pipe", "ipc"],
  });
  for (const stream of [resident.stdout, resident.stderr]) stream.setEncoding("utf8");
  resident.stdin.end(bundle);
  return resident;
}

function makeBundle(): string {
  // ralph finds its prompts and its SQLite addon from the address of this file.
  const anchor = JSON.stringify(pathToFileURL(join(import.meta.dirname, "../../../src/system/package-files.ts")));
  return buildSync({
    ...{ bundle: true, write: false, format: "esm", platform: "node", mainFields: ["module", "main"] },
    entryPoints: [join(import.meta.dirname, "program.ts")],
    external: ["*/open-screen.tsx"],
    define: { "import.meta.url": anchor },
    banner: {
      js: `import { createRequire as requireFrom } from "node:module"; const require = requireFrom(${anchor});`,
    },
  }).outputFiles[0].text;
}
