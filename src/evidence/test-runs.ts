// Two more runs of `verify`: the base's tests on the new source, and the new tests on the base's source.

import * as z from "zod";
import { tail, truncate } from "../text/plain-text.ts";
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

const LONGEST_OUTPUT = 3000;
const FAILED_TEST = /^\s*(not ok |(--- )?FAIL|[✖✗×●] )/m;

/** The end of the output. If that names no failed test, it starts with the first one that is named further up. */
export function excerptOf(output: string): string {
  const [end, first] = [tail(output, LONGEST_OUTPUT), output.search(FAILED_TEST)];
  if (first < 0 || FAILED_TEST.test(end)) return end;
  return `${truncate(output.slice(first).trimStart(), LONGEST_OUTPUT / 2)}\n${tail(output, LONGEST_OUTPUT / 2)}`;
}

export function notRun(detail: string, output = ""): TestRun {
  return { kind: "not-run", detail, output };
}

/** An edited assertion hides nothing if the code also passes it as it was. A removed one may: a dropped check passes too. */
export function withoutClearedFlags(change: Change, oldTests: TestRunKind | undefined): Change {
  if (oldTests !== "passed") return change;
  return { ...change, flags: change.flags.filter(({ kind }) => kind !== "assertion-edited") };
}
