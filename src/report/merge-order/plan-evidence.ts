import type { TestRunKind } from "../../evidence/test-runs.ts";
import type { Facts, SecondLookFacts } from "../../posts/facts.ts";
import type { OpenPull } from "./review.ts";

/** A few words that speak for merging at a glance, or against it. */
type Note = { evidence: string } | { doubt: string };

const OLD_TESTS: Record<TestRunKind, Note> = {
  passed: { evidence: "old tests pass" },
  failed: { doubt: "changes behaviour that existing tests relied on" },
  "not-run": { doubt: "the old tests could not judge it" },
};

const NEW_TESTS: Record<TestRunKind, Note> = {
  passed: { doubt: "the new tests pass without the change" },
  failed: { evidence: "new tests fail on the old source" },
  "not-run": { evidence: "new tests not tried on the old source" },
};

/** What ralph's section of a pull request's body says of `head`. */
export function planEvidence(
  facts: Facts | null,
  head: string,
  checks: OpenPull["checks"],
): Pick<OpenPull, "verified" | "oldTests"> & { evidence: string[]; doubts: string[] } {
  const verified = facts?.verified === head;
  // The result of a run holds only for the commit that it was made on. A warning holds whatever is pushed later.
  const { flaky, oldTests, newTests } = verified ? facts : ({} as Partial<Facts>);
  const notes = [
    verified && { evidence: "verified" },
    checks === "green" && { evidence: "CI green" },
    facts?.remaining.length && { doubt: "does only part of its issue" },
    facts?.reverted && { doubt: "was built on a change that was reverted" },
    facts?.care.length && { doubt: "the agent asks for care" },
    flaky && { doubt: "`verify` passed only when it was run again" },
    oldTests && OLD_TESTS[oldTests],
    newTests && NEW_TESTS[newTests],
    facts?.secondLook && noteOnSecondLook(facts.secondLook, head),
  ].filter((note) => typeof note === "object");
  return {
    verified,
    oldTests,
    evidence: notes.flatMap((note) => ("evidence" in note ? note.evidence : [])),
    doubts: notes.flatMap((note) => ("doubt" in note ? note.doubt : [])),
  };
}

function noteOnSecondLook(look: SecondLookFacts, head: string): Note {
  if (look.kind === "not-run") return { evidence: "no second look" };
  if (look.left.length > 0) return { doubt: "a second look found problems" };
  if (look.sha !== head) return { evidence: "changed since the second look" };
  return { evidence: look.fixed.length > 0 ? "fixed after a second look" : "second look found nothing" };
}
