import { mkdtempSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { type Paths, pathsFor } from "../config/paths.ts";
import { ensureStateFolder, openStore } from "../store/database.ts";
import type { Store } from "../store/records.ts";
import { removeFolder } from "../workspace/untrusted-files.ts";

const PREFIX = "scratch-";
const DAY_MS = 86_400_000;

/**
 * Lends mirrors, workspaces and a database that are thrown away, so that no lock is needed and a run is not disturbed.
 * They lie inside the real state folder, which is on the right disk and which the sandbox hides.
 */
export async function withScratch<T>(paths: Paths, use: (scratch: Paths, store: Store) => Promise<T>): Promise<T> {
  ensureStateFolder(paths);
  const folder = mkdtempSync(join(paths.state, PREFIX));
  await removeAbandoned(paths.state, statSync(folder).mtimeMs);
  let store: Store | undefined;
  try {
    const inner = pathsFor({ HOME: paths.home, XDG_STATE_HOME: folder });
    store = openStore(inner, 0);
    const { state, configFile, claudeLogin, learnedHosts } = paths;
    return await use({ ...inner, state, configFile, claudeLogin, learnedHosts }, store);
  } finally {
    store?.close();
    await removeFolder(folder);
  }
}

/** What a killed command left. A younger folder may be in use. */
async function removeAbandoned(state: string, now: number): Promise<void> {
  for (const name of readdirSync(state).filter((it) => it.startsWith(PREFIX))) {
    const madeAt = statSync(join(state, name), { throwIfNoEntry: false })?.mtimeMs ?? now;
    if (now - madeAt > DAY_MS) await removeFolder(join(state, name));
  }
}
