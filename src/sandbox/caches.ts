// Package caches. Only `setup` on the base writes to a repo's own. Every other step writes to a layer on top of them,
// which goes with its workspace, so that nothing the agent wrote reaches a later verification.

import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { realPath } from "../system/paths.ts";
import { runProgram } from "../system/run-program.ts";
import type { CacheMount } from "./mounts.ts";
import type { SandboxPolicy } from "./policy.ts";
import { CACHES } from "./toolchains.ts";

interface CacheUse {
  isTrusted: boolean;
  /** Aborts when the step is over. */
  closing: AbortSignal;
  /** Aborts when ralph is stopped. */
  signal: AbortSignal | undefined;
}

const COPY_TIMEOUT_MS = 10 * 60_000;

/** The steps that are using a repo's caches, by the caches' folder. */
const users = new Map<string, Set<{ writes: boolean; closing: AbortSignal }>>();
/** The paths of the bubblewraps with which an overlay has worked. */
const withOverlays = new Set<string>();

/** One mount for each cache, so that the agent cannot swap one for a link. */
export async function openCaches(policy: SandboxPolicy, use: CacheUse): Promise<CacheMount[]> {
  if (policy.mode === "off") return [];
  const layer = policy.cacheLayer && !(await claimCaches(policy.cacheDir, use)) ? policy.cacheLayer : null;
  const home = realPath(policy.home);
  const caches = CACHES.map(({ name, inHome }) => {
    const shared = makeFolder(policy.cacheDir, name);
    return { name, shared, at: join(home, inHome), isEmpty: readdirSync(shared).length === 0 };
  });
  if (!layer) return caches.map(({ at, shared }) => ({ at, source: shared }));
  const hasOverlays = caches.some(({ isEmpty }) => !isEmpty) && (await canOverlay(policy, layer));
  const mounts: CacheMount[] = [];
  for (const { name, shared, at, isEmpty } of caches) {
    if (!isEmpty && !hasOverlays) await ensureCopy(shared, layer, name, policy, use.signal);
    const overlay = !isEmpty && hasOverlays ? { lower: shared, work: makeFolder(layer, `${name}.work`) } : undefined;
    mounts.push({ at, source: makeFolder(layer, name), overlay });
  }
  return mounts;
}

/**
 * Returns whether the step may write to the caches themselves. They must not change under an overlay or during a copy.
 * So every step waits for one that writes, and a trusted step uses its layer while another job is reading.
 */
async function claimCaches(cacheDir: string, use: CacheUse): Promise<boolean> {
  const { isTrusted, closing } = use;
  const current = users.get(cacheDir) ?? new Set();
  users.set(cacheDir, current);
  const writer = [...current].find(({ writes }) => writes);
  if (writer) return once(writer.closing, "abort").then(() => claimCaches(cacheDir, use));
  const user = { writes: isTrusted && current.size === 0, closing };
  current.add(user);
  closing.addEventListener("abort", () => current.delete(user));
  return user.writes;
}

/** An overlay needs bubblewrap 0.11, Linux 5.11, and a file system that supports it. */
async function canOverlay({ bwrap }: SandboxPolicy, layer: string): Promise<boolean> {
  if (!bwrap || withOverlays.has(bwrap)) return bwrap !== null;
  const [lower = "", upper = "", work = ""] = ["lower", "upper", "work"].map((name) =>
    makeFolder(layer, `trial/${name}`),
  );
  const mounts = ["--ro-bind", "/", "/", "--overlay-src", lower, "--overlay", upper, work, lower];
  const args = ["--unshare-user", ...mounts, "--chdir", lower, "--", "/bin/sh", "-c", ": >written"];
  const { code } = await runProgram({ command: bwrap, args, cwd: "/", env: {} }, { timeoutMs: 30_000 });
  if (code === 0) withOverlays.add(bwrap);
  return code === 0;
}

/** A copy that fails, as on a full disk, is not used: a package manager would trust the half that is there. */
async function ensureCopy(
  shared: string,
  layer: string,
  name: string,
  { env }: SandboxPolicy,
  signal: AbortSignal | undefined,
): Promise<void> {
  if (existsSync(join(layer, name))) return;
  const partial = join(makeFolder(layer, "partial"), name);
  const copy = { command: "cp", args: ["-pRP", shared, partial], cwd: "/", env };
  const { code } = await runProgram(copy, { timeoutMs: COPY_TIMEOUT_MS, signal });
  if (code === 0) renameSync(partial, join(layer, name));
}

function makeFolder(parent: string, name: string): string {
  mkdirSync(join(parent, name), { recursive: true, mode: 0o700 });
  return join(parent, name);
}
