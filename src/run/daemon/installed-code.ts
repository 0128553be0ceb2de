import { readdirSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import type { ProcessContext } from "../../config/context.ts";
import { fingerprint } from "../../system/fingerprint.ts";
import { type Program, pickVariables } from "../../system/program.ts";
import { runProgram } from "../../system/run-program.ts";

/** Looking takes some hundred system calls, so it is not done more often than this. */
const LOOK_MS = 1000;
const RETRY_MS = 60_000;

/** Tells when ralph has been upgraded under a running daemon. */
export class InstalledCode {
  readonly #context: Pick<ProcessContext, "env" | "log" | "signal">;
  readonly #launcher: string;
  readonly #running: string;
  #lookedAt = performance.now();
  #refused: { stamp: string; at: number } | null = null;
  #isReplaced = false;

  /** `launcher` is the script that was started. It may be a link, which an upgrade points elsewhere. */
  constructor(launcher: string, context: Pick<ProcessContext, "env" | "log" | "signal">) {
    this.#context = context;
    this.#launcher = launcher;
    this.#running = stampOf(launcher);
  }

  /** True once other code is there and starts. An upgrade that is half done, or broken, leaves this code running. */
  async isReplaced(): Promise<boolean> {
    if (this.#isReplaced || performance.now() - this.#lookedAt < LOOK_MS) return this.#isReplaced;
    this.#lookedAt = performance.now();
    const stamp = stampOf(this.#launcher);
    const wasRefused = stamp === this.#refused?.stamp;
    if (stamp === this.#running || (wasRefused && this.#lookedAt - (this.#refused?.at ?? 0) < RETRY_MS)) return false;
    const { env, log, signal } = this.#context;
    // This builds the new bundle, loads SQLite and opens the database, but changes nothing in it.
    const trial: Program = {
      command: process.execPath,
      args: [this.#launcher, "status"],
      cwd: "/",
      env: pickVariables(env),
    };
    const { code, description } = await runProgram(trial, { timeoutMs: 120_000, signal });
    if (signal.aborted || stamp !== stampOf(this.#launcher)) return false;
    this.#isReplaced = code === 0;
    if (code === 0) return true;
    if (!wasRefused) log.warn(`ralph's code has changed, but the daemon keeps to the old: the new one ${description}`);
    this.#refused = { stamp, at: performance.now() };
    return false;
  }
}

/** npm gives every packed file the same mtime, so the change time is what tells two installs apart. */
function stampOf(launcher: string): string {
  try {
    const root = join(realpathSync(launcher), "../..");
    const stamps = [join(root, "package.json"), ...listCode(join(root, "bin")), ...listCode(join(root, "src"))].map(
      (file) => `${file} ${statSync(file).ctimeMs}`,
    );
    // npm writes this file whenever it installs a clone's packages.
    const packages = statSync(join(root, "node_modules/.package-lock.json"), { throwIfNoEntry: false });
    return fingerprint([...stamps, packages?.ctimeMs].join("\n"), 16);
  } catch {
    return "unreadable";
  }
}

function listCode(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = `${folder}/${entry.name}`;
    if (entry.isDirectory()) return listCode(path);
    return /^[^.].*\.(tsx?|m?js)$/.test(entry.name) ? path : [];
  });
}
