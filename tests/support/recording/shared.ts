// What the recorder and the tests of its recordings both use.
import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { put } from "../../setup/machine.ts";
import type { Scene } from "../scene.ts";

export const SHOP = "acme/shop";
/** Fails, and prints the file, if there is a bug.txt. */
export const VERIFY = "! cat bug.txt 2>/dev/null";

/** The `--json` output of a command that exits with 0. */
export async function readJson(ralph: Scene["ralph"], ...args: string[]) {
  return JSON.parse((await ralph.exitsWith(0, ...args, "--json")).stdout);
}

/** Asks `ralph status` until it shows the daemon, which is after the daemon's first poll. */
export async function waitForFirstPoll(ralph: Scene["ralph"], { child }): Promise<void> {
  for (let tries = 0; tries < 900 && child.exitCode === null && child.signalCode === null; tries++) {
    if ((await readJson(ralph, "status")).daemon) return;
    await sleep(100);
  }
  throw new Error("ralph status does not show the daemon.");
}

/** Makes a git checkout with one commit, and has ralph start there from now on. */
export function enterCheckout({ dir, home, ralph }: Scene): string {
  const cwd = join(dir, "checkout");
  const git = (...args: string[]) => execFileSync("git", args, { cwd, env: ralph.env });
  mkdirSync(cwd);
  put(join(home, ".gitconfig"), "[user]\nname = owner\nemail = owner@example.com\n");
  git("init", "-q", "-b", "main", "--template=");
  git("commit", "-q", "--allow-empty", "-m", "Start");
  ralph.launch.cwd = cwd;
  return cwd;
}
