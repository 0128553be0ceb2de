// Two ways to give ralph one run. With both, a kill is a real SIGKILL to a real process.
import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";

import type { Scene } from "../support/scene.ts";

/** What `ralph run --json` prints, as far as the simulation reads it. */
export type RunJson = {
  ended: string;
  detail: string;
  holds: { repo: string; number: number | null; reason: string }[];
};
export type Ending =
  ({ kind: "ended"; failed: boolean } & RunJson) | { kind: "threw"; error: string } | { kind: "killed" };
export type Run = { ended: Promise<Ending>; kill(): Promise<unknown> };
export type Runner = {
  /** The launcher has the sandbox on, and waits out each back-off in full. */
  isLauncher: boolean;
  /** `killAtProgram` has the resident killed as it is about to start one more program than that. */
  start(scene: Scene, note: (line: string) => void, killAtProgram?: number): Run;
};

/** The resident is killed too soon for optimising to pay, and a small heap is quicker to fork. */
const SHORT_LIFE = ["--no-opt", "--liftoff-only", "--single-threaded-gc", "--max-semi-space-size=2"];

export const launcher: Runner = {
  isLauncher: true,
  start({ ralph }, note) {
    const run = ralph.start("run", "--json");
    const ended = run.ended.then(({ code, signal, stdout, stderr }): Ending => {
      note(stderr);
      if (signal === "SIGKILL") return { kind: "killed" };
      return stdout ? { kind: "ended", failed: code !== 0, ...JSON.parse(stdout) } : { kind: "threw", error: stderr };
    });
    return { ended, kill: () => Promise.all([run.kill(), ended]) };
  },
};

export async function startResident(): Promise<Runner & { close(): Promise<void> }> {
  const folder = mkdtempSync(join(tmpdir(), "ralph-resident-"));
  const program = await bundleResident(join(folder, "resident.mjs"));
  let child: ChildProcess | undefined;
  const alive = () => (child?.exitCode === null && child.signalCode === null ? child : undefined);
  return {
    isLauncher: false,
    start({ ralph, clock }, note, killAtProgram) {
      child = alive() ?? fork(program, { env: { TZ: "UTC", TMPDIR: folder }, execArgv: SHORT_LIFE });
      const resident = child;
      const ended = new Promise<Ending>((resolve) => {
        resident.on("message", ({ line, ending }) => (ending ? resolve(ending) : note(line)));
        resident.on("exit", (code, signal) =>
          resolve(signal === "SIGKILL" ? { kind: "killed" } : { kind: "threw", error: `exit code ${code}` }),
        );
      }).finally(() => resident.removeAllListeners("message").removeAllListeners("exit"));
      resident.send({ env: ralph.env, shift: clock.now() - Date.now(), killAtProgram });
      return { ended, kill: () => Promise.all([resident.kill("SIGKILL"), ended]) };
    },
    async close() {
      if (alive()) await Promise.all([once(child, "exit"), child.kill("SIGKILL")]);
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

async function bundleResident(outfile: string): Promise<string> {
  // ralph finds its prompts and its SQLite addon from the address of this file.
  const anchor = JSON.stringify(pathToFileURL(join(import.meta.dirname, "../../src/system/package-files.ts")));
  await build({
    ...{ outfile, bundle: true, format: "esm", platform: "node", mainFields: ["module", "main"] },
    entryPoints: [join(import.meta.dirname, "resident.ts")],
    define: { "import.meta.url": anchor },
    banner: {
      js: `import { createRequire as requireFrom } from "node:module"; const require = requireFrom(${anchor});`,
    },
  });
  return outfile;
}
