// What a session that follows up on finished work is told about that work.

import { verificationOf } from "../../model/branch.ts";
import { descriptionOf, listPartsLeft } from "../../model/claims.ts";
import { type Job, reportOf } from "../../model/job.ts";
import { bullets, fenced, inlineCode, paragraphs } from "../../text/escape.ts";
import { truncate } from "../../text/plain-text.ts";
import type { RepoRuntime } from "../../workspace/repo-runtime.ts";
import { TRIMMED } from "./render-briefing.ts";

const BACKGROUND = "# Background: the task that was worked on";
const LONGEST_DIFF = 100_000;

export function renderFailureContext(job: Job): string {
  const { verification } = job.branch;
  const report = reportOf(job);
  return paragraphs(
    verification && `## The failure: ${inlineCode(verification.command, 1000)}, ${verification.how}`,
    verification && fenced(verification.output),
    report && paragraphs("## What the first attempt reported", fenced(truncate(report.summary, 10_000))),
    BACKGROUND,
  );
}

export async function buildSecondLookContext(job: Job, { mirror }: RepoRuntime): Promise<string> {
  const { diffBase, head } = job.branch;
  // The list of files comes first, so that a diff that is cut still names them all.
  const args = ["diff", "--stat=200", "--patch", "--find-renames", "--end-of-options", `${diffBase}...${head}`, "--"];
  const { stdout: diff } = await mirror.git(args, { maxBytes: LONGEST_DIFF * 4 + 4 });
  const { oldTests, newTests } = verificationOf(job.branch) ?? {};
  return paragraphs(
    renderPullContext(job),
    "## The diff",
    fenced(truncate(diff, LONGEST_DIFF, TRIMMED), "diff"),
    oldTests?.kind === "failed" && `## The tests as they were before fail on this change\n\n${fenced(oldTests.output)}`,
    newTests?.kind === "passed" && "## The new tests also pass without the change",
    BACKGROUND,
  );
}

export function renderFixContext(job: Job): string {
  const findings = job.secondLook?.kind === "fixing" ? job.secondLook.findings.filter(({ fix }) => fix) : [];
  const lines = findings.map(({ path, line, problem }) => `${path}${line ? `:${line}` : ""}: ${problem}`);
  return paragraphs("## The findings", fenced(truncate(bullets(lines), 30_000)), renderPullContext(job), BACKGROUND);
}

function renderPullContext(job: Job): string {
  const { title = job.spec.title, summary } = descriptionOf(job);
  const left = listPartsLeft(job);
  return paragraphs(
    "## The pull request's title and description",
    fenced(truncate(paragraphs(title, summary), 20_000, TRIMMED)),
    left.length > 0 && `It also tells the owner that these parts are not done:\n${fenced(bullets(left))}`,
  );
}
