import * as z from "zod";
import { inlineCode } from "../text/escape.ts";
import { fileLink } from "../text/links.ts";

/** What each flag is called, gravest first. */
export const FLAG_NAMES = {
  "too-large": "too large to check",
  "test-deleted": "test deleted",
  "test-focused": "test focused",
  "test-skipped": "test skipped",
  "test-bypassed": "test bypassed",
  "runner-detected": "code detects the test runner",
  "assertion-removed": "assertion removed",
  "case-removed": "test case removed",
  "assertion-edited": "assertion edited",
  "mock-added": "mock added to an existing test",
  "sample-changed": "snapshot or fixture rewritten",
  "harness-changed": "test set-up changed",
  "check-silenced": "check silenced",
  "care-path": "path that needs care",
  ci: "CI changed",
  instructions: "agent instructions changed",
  dependencies: "dependencies changed",
  migration: "migration",
} as const;

export type FlagKind = keyof typeof FLAG_NAMES;

/** A version is null where the package is absent, and empty where none is stated. */
const packageSchema = z.object({ name: z.string(), from: z.string().nullable(), to: z.string().nullable() });
export type PackageChange = z.infer<typeof packageSchema>;

/** Something in a change that green checks would not reveal. Flags of one kind in one file are counted together. */
const flagSchema = z.object({
  kind: z.enum(Object.keys(FLAG_NAMES) as FlagKind[]),
  path: z.string(),
  /** The first place. */
  line: z.number(),
  /** Whether `path` and `line` are those before the change, as they are for what was removed. */
  side: z.enum(["old", "new"]),
  count: z.number(),
  /** The first few packages of a `dependencies` flag. */
  packages: z.array(packageSchema).optional(),
});
export type Flag = z.infer<typeof flagSchema>;

export function flagAt(kind: FlagKind, path: string, line: number, side: Flag["side"]): Flag {
  return { kind, path, line, side, count: 1 };
}

/** A branch as its pull request shows it: against `fork`, the commit at which it left the base. */
export const changeSchema = z.object({
  head: z.string(),
  fork: z.string(),
  size: z.object({ files: z.number(), additions: z.number(), deletions: z.number() }),
  flags: z.array(flagSchema),
});
export type Change = z.infer<typeof changeSchema>;
export type DiffStat = Change["size"];

/** One line of Markdown for each flag, linked to its place in the repo at `repoUrl`. */
export function renderFlags({ flags, head, fork }: Omit<Change, "size">, repoUrl: string): string[] {
  return flags.map((flag) => {
    const name = `${FLAG_NAMES[flag.kind]}${flag.count > 1 ? ` (${flag.count})` : ""}`;
    if (!flag.path) return name;
    const link = fileLink(repoUrl, flag.side === "old" ? fork : head, flag.path, flag.line);
    const packages = describePackages(flag, inlineCode);
    return `${name}: ${packages && `${packages} in `}${link}`;
  });
}

/** Such as "adds tldts 6.1.86, zod 3.0.0 → 4.0.0". Empty for other flags. `quote` makes the text from the diff safe. */
export function describePackages({ packages = [] }: Flag, quote: (text: string) => string): string {
  const changes = packages.map(({ name, from, to }) => {
    if (from === null) return `adds ${quote(`${name} ${to}`.trim())}`;
    if (to === null) return `removes ${quote(`${name} ${from}`.trim())}`;
    return quote(`${name} ${from || "any version"} → ${to || "any version"}`);
  });
  return changes.join(", ");
}
