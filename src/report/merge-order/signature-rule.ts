// A rule that requires signed commits on the base lets ralph's push through, and then blocks the merge.

import * as z from "zod";
import { readBranchRules } from "../../github/branch-rules.ts";
import { bestEffort } from "../../github/errors.ts";
import { readSignatureState } from "../../github/signatures.ts";
import type { MergeTarget } from "../../model/merge-target.ts";
import { githubOf, type RunContext } from "../../observe/context.ts";
import { StoredRecord } from "../../store/records.ts";
import { hasElapsed } from "../../system/clock.ts";
import { listUnsigned } from "../../workspace/signing.ts";
import type { MergeAnalysis } from "./merge-analysis.ts";
import type { OpenPull } from "./review.ts";

const ruleSchema = z.enum(["none", "bypassable", "enforced"]);
type Rule = z.infer<typeof ruleSchema>;

/** By repo id and base. */
const knownRules = new StoredRecord("signature-rule", "cache", z.object({ rule: ruleSchema, at: z.number() }));
const KEPT_MS = 60 * 60_000;
const UNSIGNED =
  "has unsigned commits, which the base does not accept: set `github.sign_key`, close it, and apply `ready` to its issue";
const UNVERIFIED = "GitHub does not accept its signature: `ralph doctor --rehearse` says why";

/** The same pull requests, with a blocker or a doubt on each that such a rule stops. */
export async function withSignatureRule(
  pulls: OpenPull[],
  target: MergeTarget,
  analysis: MergeAnalysis,
  run: RunContext,
): Promise<OpenPull[]> {
  const rule = await loadRule(target, run);
  if (rule === "none") return pulls;
  const { mirror, github, name } = await analysis.runtime();
  const findProblem = async ({ head }: OpenPull): Promise<string | null> => {
    if ((await listUnsigned(mirror, [head, `^${target.sha}`])).length > 0) return UNSIGNED;
    return (await readSignatureState(github, name, head)) === "VALID" ? null : UNVERIFIED;
  };
  const judged: OpenPull[] = [];
  for (const pull of pulls) {
    const problem = await findProblem(pull);
    if (!problem) judged.push(pull);
    else if (rule === "enforced") judged.push({ ...pull, blocker: pull.blocker ?? problem });
    else judged.push({ ...pull, doubts: [...(pull.doubts ?? []), problem] });
  }
  return judged;
}

async function loadRule({ repo, name }: MergeTarget, run: RunContext): Promise<Rule> {
  const record = knownRules.of(repo.id, name);
  const known = record.read(run.store);
  if (known && !hasElapsed(KEPT_MS, known.at, run.now())) return known.rule;
  const read = await bestEffort(readBranchRules(githubOf(run, repo), repo.name, name));
  if (!read) return known?.rule ?? "none";
  const rules = read.rules.filter(({ type }) => type === "required_signatures");
  const rule = rules.length === 0 ? "none" : rules.every(({ canBypass }) => canBypass) ? "bypassable" : "enforced";
  record.write(run.store, { rule, at: run.now() });
  return rule;
}
