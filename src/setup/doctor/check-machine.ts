import { statSync } from "node:fs";
import type { Config, NotifyConfig } from "../../config/config.ts";
import type { ProcessContext } from "../../config/context.ts";
import type { Paths } from "../../config/paths.ts";
import { checkGit, readIdentity } from "../../git/installation.ts";
import { channelsOf } from "../../notify/alert.ts";
import { readOutbox } from "../../run/alerts/outbox.ts";
import { checkStateFolder } from "../../run/preflight.ts";
import { ensureStateFolder, openExistingStore } from "../../store/database.ts";
import { readDiskSpace } from "../../system/disk.ts";
import { packageVersion } from "../../system/package-files.ts";
import type { Environment } from "../../system/program.ts";
import { openSqlite } from "../../system/sqlite.ts";
import { count } from "../../text/plain-text.ts";
import { type Check, fail, failure, ok, probe, warn } from "../check.ts";
import { environmentFile } from "../units/unit-files.ts";
import { checkSandbox } from "./check-sandbox.ts";

const GB = 1e9;

export async function* checkMachine(context: ProcessContext): AsyncGenerator<Check> {
  const { config, paths, env, now } = context;
  const [node, git] = await checkPrograms(env);
  yield* [node, git];
  if (git.status === "ok") yield await checkIdentity(env);
  yield* checkSandbox(context);
  try {
    checkStateFolder(paths);
  } catch (error) {
    yield failure("State folder", error, "Move it.");
  }
  yield checkDisk(paths, now());
  yield* checkPrivacy(config, paths);
}

export async function checkPrograms(env: Environment): Promise<[node: Check, git: Check]> {
  const node = await probe("Node", "Install ralph again.", () => {
    openSqlite(":memory:").close();
    return `${process.versions.node}, running ralph ${packageVersion()}`;
  });
  return [node, await probe("git", "Install git 2.39 or later.", () => checkGit(env))];
}

async function checkIdentity(env: Environment): Promise<Check> {
  const name = "git identity";
  const fix = 'Run: git config --global user.name "Your Name" && git config --global user.email you@example.com';
  try {
    const identity = await readIdentity(env);
    if (identity) return ok(name, `${identity.name} <${identity.email}>`);
    return warn(name, "none is set, so commits carry the token's login and its noreply address.", fix);
  } catch (error) {
    return failure(name, error, "Mend your git config.");
  }
}

function checkDisk(paths: Paths, now: number): Check {
  const fix = `Free some space. ${paths.packageCaches} is safe to empty.`;
  try {
    ensureStateFolder(paths);
    openExistingStore(paths, now)?.close();
    const { freeBytes, level } = readDiskSpace(paths.state);
    const free = freeBytes / GB;
    const detail = `${free.toFixed(1)} GB free for ${paths.state}`;
    if (level !== "enough") return fail("Disk", detail, fix);
    return free < 2 ? warn("Disk", detail, fix) : ok("Disk", detail);
  } catch (error) {
    return failure("Disk", error, `Make ${paths.state} writable.`);
  }
}

function* checkPrivacy({ github, repos }: Config, paths: Paths): Generator<Check> {
  for (const file of new Set([github.token_file, ...repos.map((repo) => repo.token_file), environmentFile(paths)])) {
    const mode = file ? (statSync(file, { throwIfNoEntry: false })?.mode ?? 0) : 0;
    if (mode & 0o044) yield warn("Secrets", `other users can read ${file}.`, `Run: chmod 600 "${file}"`);
  }
}

const NAME = "Alerts";

/** A channel that fails cannot say so itself. This sends nothing: it reads how the last tries went. */
export function checkAlerts(notify: NotifyConfig, paths: Paths, now: number): Check[] {
  const channels = channelsOf(notify);
  if (channels.length === 0) {
    const detail = "none are set up, and GitHub does not notify you of questions posted with your own token.";
    return [warn(NAME, detail, "Run: ralph init --ntfy TOPIC, or set a channel under `notify`.")];
  }
  try {
    const store = openExistingStore(paths, now);
    const failing = channels.flatMap((channel) => {
      const outbox = store && readOutbox(store, channel);
      if (!outbox?.error) return [];
      const detail = `notify.${channel} failed, and holds ${count(outbox.waiting.length, "unsent alert")}: ${outbox.error}`;
      return [
        warn(NAME, detail, `Mend notify.${channel}; ralph tries it again by itself. To send a test, run: ralph init`),
      ];
    });
    store?.close();
    return failing.length > 0 ? failing : [ok(NAME, channels.join(", "))];
  } catch (error) {
    return [failure(NAME, error, "Mend the failures above first.")];
  }
}
