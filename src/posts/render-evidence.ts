// The lines of a pull request's body that ralph itself established, by running something.

import type { TestRun } from "../evidence/test-runs.ts";
import type { Verification } from "../model/branch.ts";
import { bullets, collapsed, outputBlock, paragraphs } from "../text/escape.ts";
import type { SecondLookFacts } from "./facts.ts";

/** A paragraph for each of the two test runs that was due. */
export function renderTestRuns(verification: Verification | null): string {
  const { oldTests, newTests } = verification ?? {};
  return paragraphs(
    oldTests && withOutput(renderOldTests(oldTests), oldTests, "Output of the old tests"),
    // A failure is the expected result here, and its output is no news.
    newTests &&
      (newTests.kind === "failed"
        ? renderNewTests(newTests)
        : withOutput(renderNewTests(newTests), newTests, "Output on the old source")),
  );
}

/** Those of the lines that are warnings, for a revision's reply. */
export function renderTestWarnings(verification: Verification | null): string {
  const { oldTests, newTests } = verification ?? {};
  return paragraphs(
    oldTests && oldTests.kind !== "passed" && renderOldTests(oldTests),
    newTests?.kind === "passed" && renderNewTests(newTests),
  );
}

function renderOldTests({ kind, detail }: TestRun): string {
  switch (kind) {
    case "passed":
      return "✅ The old tests pass on the new code.";
    case "failed":
      return `⚠️ **This changes behaviour that existing tests relied on.** With the base's tests, \`verify\` fails (${detail}).`;
    case "not-run":
      return `⚪ The old tests could not judge the new code: ${detail}.`;
  }
}

function renderNewTests({ kind, detail }: TestRun): string {
  switch (kind) {
    case "passed":
      return "⚠️ **The new tests pass without the change.** `verify` passes with them on the old source too.";
    case "failed":
      return `ℹ️ On the old source, \`verify\` fails with the new tests (${detail}).`;
    case "not-run":
      return `⚪ The new tests could not be run on the old source: ${detail}.`;
  }
}

function withOutput(line: string, { output }: TestRun, heading: string): string {
  return paragraphs(line, output.trim() && collapsed(heading, outputBlock(output.trim())));
}

/** `head` is the pull request's commit now, which the look may not have seen. */
export function renderSecondLook(look: SecondLookFacts | undefined, head: string): string | null {
  if (!look) return null;
  if (look.kind === "not-run") return `⚪ The second look could not run. ${look.why}`;
  const name = look.sha === head ? "A second look" : `A second look, at the earlier commit ${look.sha.slice(0, 7)},`;
  const fixes =
    look.fixed.length > 0 &&
    paragraphs(
      look.fixSummary && `The agent said of its fix: ${look.fixSummary}`,
      collapsed("What the fix was for", bullets(look.fixed)),
    );
  if (look.left.length > 0)
    return paragraphs(`⚠️ **${name} found problems that remain:**\n${bullets(look.left)}`, look.whyNotFixed, fixes);
  if (!fixes) return `✅ ${name} found nothing.`;
  return paragraphs(`ℹ️ ${name} led to a fix, which was not looked at again.`, fixes);
}
