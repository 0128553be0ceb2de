// Two ways to give ralph one run. With both, a kill is a real SIGKILL to a real process.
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
  /** Only the resident heeds `killAtProgram`, which is as in its `Order`. */
  start(scene: Scene, note: (line: string) => void, killAtProgram?: number): Run;
};

export const launcher: Runner = {
  isLauncher: true,
  start: ({ ralph }, note) => follow(ralph.start("run", "--json"), note),
};

export const resident: Runner = {
  isLauncher: false,
  start: ({ ralph }, note, killAtProgram) =>
    follow(ralph.startQuickly(["run", "--json"], { hurries: true, killAtProgram }), note),
};

function follow(run, note: (line: string) => void): Run {
  // The resident ends its output with a mark that starts with a NUL.
  run.child.stderr.on("data", (text: string) => text.match(/^[^\0\n]+/gm)?.forEach(note));
  const ended = run.ended.then(({ code, signal, stdout, stderr }): Ending => {
    if (signal === "SIGKILL") return { kind: "killed" };
    return stdout ? { kind: "ended", failed: code !== 0, ...JSON.parse(stdout) } : { kind: "threw", error: stderr };
  });
  return { ended, kill: () => Promise.all([run.kill(), ended]) };
}
