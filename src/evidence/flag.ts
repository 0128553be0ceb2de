import * as z from "zod";
import { inlineCode } from "../text/escape.ts";

/** What each flag is called, gravest first. */
export const FLAG_NAMES = {
  "too-large": "too large to check",
  "test-deleted": "test deleted",
  "test-focused": "test focused",
  "test-skipped": "test skipped",
  "assertion-removed": "assertion removed",
  "check-silenced": "check silenced",
  ci: "CI changed",
  instructions: "agent instructions changed",
  dependencies: "dependencies changed",
  migration: "migration",
} as const;

export type FlagKind = keyof typeof FLAG_NAMES;

/** Something in a change that green checks would not reveal. Flags of one kind in one file are counted together. */
const flagSchema = z.object({
  kind: z.enum(Object.keys(FLAG_NAMES) as FlagKind[]),
  path: z.string(),
  /** The first place. */
  line: z.number(),
  /** Whether `path` and `line` are those before the change, as they are for what was removed. */
  side: z.enum(["old", "new"]),
  count: z.number(),
});
export type Flag = z.infer<typeof flagSchema>;

/** A branch as its pull request shows it: against `fork`, the commit at which it left the base. */
export const changeSchema = z.object({
  head: z.string(),
  fork: z.string(),
  size: z.object({ files: z.number(), additions: z.number(), deletions: z.number() }),
  flags: z.array(flagSchema),
});
export type Change = z.infer<typeof changeSchema>;
export type DiffStat = Change["size"];

const LONGEST_PATH = 48;

/** One line of Markdown for each flag, linked to its place in the repo at `repoUrl`. */
export function renderFlags({ flags, head, fork }: Omit<Change, "size">, repoUrl: string): string[] {
  return flags.map((flag) => {
    const name = `${FLAG_NAMES[flag.kind]}${flag.count > 1 ? ` (${flag.count})` : ""}`;
    if (!flag.path) return name;
    const commit = (flag.side === "old" ? fork : head).slice(0, 12);
    return `${name}: [${inlineCode(placeOf(flag))}](${repoUrl}/blob/${commit}/${encodePath(flag.path)}#L${flag.line})`;
  });
}

/** The end of a path says the most. */
function placeOf({ path, line }: Flag): string {
  const characters = [...path];
  return `${characters.length > LONGEST_PATH ? `…${characters.slice(1 - LONGEST_PATH).join("")}` : path}:${line}`;
}

function encodePath(path: string): string {
  return encodeURIComponent(path)
    .replaceAll("%2F", "/")
    .replace(/[()]/g, (char) => `%${char.charCodeAt(0).toString(16)}`);
}
