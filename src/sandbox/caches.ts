// Package caches. Only `setup` on the base writes to a repo's own. Every other step writes to a layer on top of them,
// which goes with its workspace, so that nothing the agent wrote reaches a later verification.

import { existsSync, mkdirSync, readdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { runProgram } from "../system/run-program.ts";
import type { CacheMount } from "./mounts.ts";
import { realPath, type SandboxPolicy } from "./policy.ts";
import { CACHES } from "./toolchains.ts";

const COPY_TIMEOUT_MS = 10 * 60_000;

/** By the path of bubblewrap. */
const overlaySupport = new Map<string, Promise<boolean>>();

/** One mount for each cache, so that the agent cannot swap one for a link. `layer` is null to write to the caches themselves. */
export async function ensureCaches(policy: SandboxPolicy, layer: string | null): Promise<CacheMount[]> {
  if (policy.mode === "off") return [];
  const mounts: CacheMount[] = [];
  for (const { name, inHome } of CACHES) {
    const [shared, at] = [ensureFolder(policy.cacheDir, name), join(realPath(policy.home), inHome)];
    if (!layer) mounts.push({ at, source: shared });
    else if (readdirSync(shared).length === 0) mounts.push({ at, source: ensureFolder(layer, name) });
    else if (await canOverlay(policy, layer)) {
      const overlay = { lower: shared, work: ensureFolder(layer, `${name}.work`) };
      mounts.push({ at, source: ensureFolder(layer, name), overlay });
    } else mounts.push({ at, source: await ensureCopy(shared, layer, name, policy) });
  }
  return mounts;
}

/** An overlay needs bubblewrap 0.11, Linux 5.11, and a file system that supports it. */
function canOverlay({ bwrap }: SandboxPolicy, layer: string): Promise<boolean> {
  if (!bwrap) return Promise.resolve(false);
  const supported = overlaySupport.get(bwrap) ?? tryOverlay(bwrap, join(layer, "trial"));
  overlaySupport.set(bwrap, supported);
  return supported;
}

async function tryOverlay(bwrap: string, folder: string): Promise<boolean> {
  const [lower = "", upper = "", work = ""] = ["lower", "upper", "work"].map((name) => ensureFolder(folder, name));
  const mounts = ["--ro-bind", "/", "/", "--overlay-src", lower, "--overlay", upper, work, lower];
  const args = ["--unshare-user", ...mounts, "--chdir", lower, "--", "/bin/sh", "-c", ": >written"];
  return (await runProgram({ command: bwrap, args, cwd: "/", env: {} }, { timeoutMs: 30_000 })).code === 0;
}

/** A copy that fails, as on a full disk, is not used: a package manager would trust the half that is there. */
async function ensureCopy(shared: string, layer: string, name: string, { env }: SandboxPolicy): Promise<string> {
  if (existsSync(join(layer, name))) return join(layer, name);
  const partial = join(ensureFolder(layer, "partial"), name);
  const copy = { command: "cp", args: ["-pRP", shared, partial], cwd: "/", env };
  if ((await runProgram(copy, { timeoutMs: COPY_TIMEOUT_MS })).code === 0) renameSync(partial, join(layer, name));
  return ensureFolder(layer, name);
}

function ensureFolder(parent: string, name: string): string {
  mkdirSync(join(parent, name), { recursive: true, mode: 0o700 });
  return join(parent, name);
}
