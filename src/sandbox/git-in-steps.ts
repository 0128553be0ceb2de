import { type Git, GitError, gitRunner } from "../git/run-git.ts";
import type { Command } from "./confine.ts";
import type { SandboxPolicy } from "./policy.ts";
import { renderBlockedFixes } from "./render-blocked.ts";
import { inSandbox, type StepOptions } from "./sandbox.ts";

/** A git whose every command is a step of its own, for the commands that need the network or the caches. */
export function gitInSteps(
  policy: SandboxPolicy,
  step: StepOptions,
  base: Omit<Command, "args">,
  signal?: AbortSignal,
): Git {
  return async (args, options) => {
    const { result, report } = await inSandbox(policy, { ...step, signal }, (sandbox) => {
      const git = gitRunner((_, env) => sandbox.wrap({ ...base, args, env: { ...base.env, ...env } }), signal);
      return git(args, options).catch((error: Error) => error);
    });
    if (!(result instanceof Error)) return result;
    const fixes = renderBlockedFixes(report.blocked);
    // Of a refusal, git shows only the 403.
    if (result instanceof GitError && fixes.length > 0) result.message = `${fixes.join(" ")} ${result.message}`;
    throw result;
  };
}
