import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { errorCode, UserError } from "../../system/user-error.ts";
import { decodeText } from "../../text/encoding.ts";
import { count } from "../../text/plain-text.ts";

// Loose, since other loop tools keep files of this shape in the same folder.
const schema = z.looseObject({
  id: z.string(),
  timestamp: z.union([z.number().min(0).max(8e15), z.iso.datetime({ offset: true }).transform(Date.parse)]),
  projectRoot: z.string(),
  prompt: z.string(),
  promptFile: z.string().nullish(),
  iterations: z.array(
    z.looseObject({
      number: z.number(),
      duration: z.number(),
      output: z.string(),
      promiseTag: z.string().nullish().catch(null),
      error: z.string().nullish(),
      commit: z.string().nullish(),
      commitError: z.string().nullish(),
      verified: z.boolean().nullish(),
    }),
  ),
  result: z.string(),
  detail: z.string().nullish(),
  totalDuration: z.number(),
  costUsd: z.number().optional(),
  pid: z.int().positive().optional(),
});

export type PastLoop = z.output<typeof schema>;

/** Newest first, and the files that are not history. */
export function listHistory(folder: string): { loops: PastLoop[]; unreadable: string[] } {
  const read = listIds(folder).map((id) => ({ id, loop: readLoop(folder, id) }));
  return {
    loops: read.flatMap(({ loop }) => loop ?? []).sort((a, b) => b.timestamp - a.timestamp),
    unreadable: read.flatMap(({ id, loop }) => (loop ? [] : join(folder, `${id}.json`))),
  };
}

/** By its id, or by a start or an end of it that no other has. */
export function readHistory(folder: string, wanted: string): PastLoop {
  const ids = listIds(folder);
  const matches = ids.includes(wanted) ? [wanted] : ids.filter((id) => id.startsWith(wanted) || id.endsWith(wanted));
  const [id] = matches;
  if (id === undefined || matches.length > 1) {
    const problem = id === undefined ? "No loop has the id" : `${count(matches.length, "loop")} match`;
    throw new UserError(`${problem} ${JSON.stringify(wanted)}.`, { hint: "For the list, run: ralph history" });
  }
  const loop = readLoop(folder, id);
  if (loop) return loop;
  throw new UserError(`${join(folder, `${id}.json`)} is not a loop's history.`, {
    hint: "Mend the file, or delete it.",
    exitCode: 1,
  });
}

function listIds(folder: string): string[] {
  return existsSync(folder) ? readdirSync(folder).flatMap((name) => /^(.+)\.json$/.exec(name)?.[1] ?? []) : [];
}

function readLoop(folder: string, id: string): PastLoop | null {
  try {
    const loop = schema.parse(JSON.parse(decodeText(readFileSync(join(folder, `${id}.json`)))));
    return loop.result === "running" && loop.pid && !isAlive(loop.pid) ? { ...loop, result: "killed" } : loop;
  } catch {
    return null;
  }
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) === "EPERM";
  }
}
