import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import type { Identity } from "../git/installation.ts";
import type { SandboxPolicy } from "../sandbox/policy.ts";
import { writeAtomically } from "../system/files.ts";
import { errorCode } from "../system/user-error.ts";
import type { Mirror } from "./mirror.ts";

/** One step's private repository and worktree. Whatever is to last goes from here into the mirror. */
export interface Workspace extends WorkspaceOptions, StartingPoint {
  /** In the environment of every process that runs here. */
  id: string;
  tree: string;
  repository: string;
  gitConfig: string;
}

export interface WorkspaceOptions {
  mirror: Mirror;
  dir: string;
  policy: SandboxPolicy;
  identity: Identity;
  signal?: AbortSignal;
}

export interface StartingPoint {
  branch: string;
  /** The commit that `branch` starts at. */
  start: string;
  base: { name: string; sha: string };
}

const dirtySchema = z.record(z.string(), z.string());
const submodulesSchema = z.record(z.string(), z.object({ head: z.string().nullable(), dirty: dirtySchema }));
/** By path, the commit that each submodule is at, and what is uncommitted in it. */
export type SubmoduleStates = z.infer<typeof submodulesSchema>;

const recordSchema = z.object({
  id: z.string(),
  branch: z.string(),
  start: z.string(),
  base: z.object({ name: z.string(), sha: z.string() }),
  copies: z.array(z.string()),
  /** How things stood just before the agent started. Null until then. */
  ready: z
    .object({ dirty: dirtySchema, submodules: submodulesSchema.optional(), config: z.string().nullable() })
    .nullable(),
  /** The worktree's folder vanished, so its emptiness is not the agent's work. */
  treeLost: z.boolean(),
  /** What earlier saves did, so that a repeated one reports the same. */
  salvaged: z.array(z.string()),
  unfinishedMerge: z.boolean(),
});

/** What ralph remembers of a workspace. It lies beside the worktree and the repository, out of the sandbox's sight. */
export type WorkspaceRecord = z.infer<typeof recordSchema>;

const FILE = "workspace.json";

export function readRecord(dir: string): WorkspaceRecord | null {
  try {
    return recordSchema.parse(JSON.parse(readFileSync(join(dir, FILE), "utf8")));
  } catch (error) {
    if (errorCode(error) === "ENOENT" || errorCode(error) === "ENOTDIR") return null;
    throw new Error(`${join(dir, FILE)} cannot be read, so the workspace is left as it is.`, { cause: error });
  }
}

export function requireRecord(dir: string): WorkspaceRecord {
  const record = readRecord(dir);
  if (!record) throw new Error(`There is no workspace at ${dir}.`);
  return record;
}

export function writeRecord(dir: string, record: WorkspaceRecord): void {
  writeAtomically(join(dir, FILE), JSON.stringify(record), 0o600);
}

export function updateRecord(dir: string, change: Partial<WorkspaceRecord>): void {
  writeRecord(dir, { ...requireRecord(dir), ...change });
}

export function removeRecord(dir: string): void {
  try {
    rmSync(join(dir, FILE), { force: true });
  } catch (error) {
    if (errorCode(error) !== "ENOTDIR") throw error;
  }
}
