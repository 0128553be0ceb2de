import type * as z from "zod";
import type { Ability } from "../../agent/api/driver.ts";
import { reportSchema } from "../../agent/api/report.ts";
import { type Job, type Role, reportOf } from "../../model/job.ts";
import { fenced, inlineCode, paragraphs } from "../../text/escape.ts";
import { truncate } from "../../text/plain-text.ts";
import type { PromptName } from "./prompts.ts";

/** What sets the sessions of one role apart. */
interface RoleDefinition {
  /** Its instructions, as the name of a file in `prompts/`. */
  prompt: PromptName;
  abilities: readonly Ability[];
  reportSchema: z.ZodType;
  /** What it is told between the facts of the job and the briefing. */
  renderContext?(job: Job): string;
}

const WORKER = { abilities: ["shell", "read", "edit", "search", "delegate", "web"], reportSchema } as const;

export const ROLES: Record<Role["kind"], RoleDefinition> = {
  implement: { ...WORKER, prompt: "implement" },
  revise: { ...WORKER, prompt: "revise" },
  repair: { ...WORKER, prompt: "repair", renderContext: renderFailure },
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
