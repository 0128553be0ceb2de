import type * as z from "zod";
import type { Ability } from "../../agent/api/driver.ts";
import { type Report, reportSchema } from "../../agent/api/report.ts";
import { type Job, type Role, reportOf } from "../../model/job.ts";
import { fenced, inlineCode, paragraphs } from "../../text/escape.ts";
import { truncate } from "../../text/plain-text.ts";
import type { PromptName } from "./prompts.ts";

/** What sets the sessions of one role apart. */
interface RoleDefinition {
  /** Its instructions, as the name of a file in `prompts/`. */
  promptName: PromptName;
  abilities: readonly Ability[];
  /** The fields of `Report` that it is asked for. */
  reportSchema: z.ZodType<Report>;
  /** What it is told between the facts of the job and the briefing. */
  renderContext?(job: Job): string;
}

const WORKER = { abilities: ["shell", "read", "edit", "search", "delegate", "web"], reportSchema } as const;

export const ROLES: Record<Role["kind"], RoleDefinition> = {
  implement: { ...WORKER, promptName: "implement" },
  revise: { ...WORKER, promptName: "revise" },
  repair: { ...WORKER, promptName: "repair", renderContext: renderFailure },
};

function renderFailure(job: Job): string {
  const { verification } = job.branch;
  const report = reportOf(job);
  return paragraphs(
    verification && `## The failure: ${inlineCode(verification.command, 1000)}, ${verification.how}`,
    verification && fenced(verification.output),
    report && paragraphs("## What the first attempt reported", fenced(truncate(report.summary, 10_000))),
    "# Background: the task that was worked on",
  );
}
