import type * as z from "zod";
import type { Ability } from "../../agent/api/driver.ts";
import {
  fixReportSchema,
  implementReportSchema,
  planReportSchema,
  type Report,
  reviseReportSchema,
  secondLookReportSchema,
  workReportSchema,
} from "../../agent/api/report.ts";
import type { Job, Role } from "../../model/job.ts";
import type { RepoRuntime } from "../../workspace/repo-runtime.ts";
import { buildSecondLookContext, renderFailureContext, renderFixContext } from "./contexts.ts";
import type { PromptName } from "./prompts.ts";

/** What sets the sessions of one role apart. */
interface RoleDefinition {
  /** Its instructions, as the name of a file in `prompts/`. */
  promptName: PromptName;
  abilities: readonly Ability[];
  /** The fields of `Report` that it is asked for. */
  reportSchemaFor(job: Job): z.ZodType<Report>;
  /** What it is told between the facts of the job and the briefing. */
  buildContext?(job: Job, repo: RepoRuntime): string | Promise<string>;
}

const WORKER = {
  abilities: ["shell", "read", "edit", "search", "delegate", "web"],
  reportSchemaFor: () => workReportSchema,
} as const;

export const ROLES: Record<Role["kind"], RoleDefinition> = {
  plan: { promptName: "plan", abilities: ["read", "search"], reportSchemaFor: () => planReportSchema },
  implement: {
    ...WORKER,
    promptName: "implement",
    reportSchemaFor: ({ spec }) => (spec.maySplit ? implementReportSchema : workReportSchema),
  },
  revise: { ...WORKER, promptName: "revise", reportSchemaFor: () => reviseReportSchema },
  repair: { ...WORKER, promptName: "repair", buildContext: renderFailureContext },
  "second-look": {
    promptName: "second-look",
    abilities: ["read", "search"],
    reportSchemaFor: () => secondLookReportSchema,
    buildContext: buildSecondLookContext,
  },
  fix: { ...WORKER, promptName: "fix", reportSchemaFor: () => fixReportSchema, buildContext: renderFixContext },
};

export function isReadOnly(role: Role): boolean {
  return !ROLES[role.kind].abilities.includes("edit");
}
