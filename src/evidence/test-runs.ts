// Two more runs of `verify`: the base's tests on the new source, and the new tests on the base's source.

import * as z from "zod";
import type { Change } from "./flag.ts";

export const testRunKindSchema = z.enum(["passed", "failed", "not-run"]);
export type TestRunKind = z.infer<typeof testRunKindSchema>;

export const testRunSchema = z.object({
  kind: testRunKindSchema,
  /** How it failed, or why it has no result. Markdown that is safe to post. */
  detail: z.string(),
  output: z.string(),
});
export type TestRun = z.infer<typeof testRunSchema>;

export function notRun(detail: string, output = ""): TestRun {
  return { kind: "not-run", detail, output };
}

/** An edited assertion hides nothing if the code also passes it as it was. A removed one may: a dropped check passes too. */
export function withoutClearedFlags(change: Change, oldTests: TestRunKind | undefined): Change {
  if (oldTests !== "passed") return change;
  return { ...change, flags: change.flags.filter(({ kind }) => kind !== "assertion-edited") };
}
