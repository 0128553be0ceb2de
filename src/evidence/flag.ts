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
export interface Flag {
  kind: FlagKind;
  path: string;
  /** The first place. */
  line: number;
  /** Whether `path` and `line` are those before the change, as they are for what was removed. */
  side: "old" | "new";
  count: number;
}
