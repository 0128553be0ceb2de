import type { Agent, UnattendedRequest } from "../../agent/api/driver.ts";
import { type SessionResult, silentResult } from "../../agent/api/session.ts";
import type { Job } from "../../model/job.ts";
import { inSandbox, type StepOptions } from "../../sandbox/sandbox.ts";
import { withholdSecrets } from "../../system/secrets.ts";
import { describeError } from "../../system/user-error.ts";
import { terminalText } from "../../text/plain-text.ts";
import { type Failure, setupError } from "../../workspace/failure.ts";
import type { Workspace } from "../../workspace/record.ts";
import type { RepoRuntime } from "../../workspace/repo-runtime.ts";
import { workspacePolicy } from "../../workspace/repository.ts";
import { watchStartOutput } from "../../workspace/start-output.ts";
import { type Prepared, servicesOf } from "../../workspace/trials.ts";
import { removeWorkspace } from "../../workspace/workspace.ts";
import { inRepoScope } from "../failures/failure-scope.ts";
import { requireSoundBase } from "./prepare-session.ts";

export interface ConfinedSession {
  agent: Agent;
  request: Omit<UnattendedRequest, "prompt" | "wrap" | "checkout" | "isConfined" | "isNetworkListed">;
  /** `failure` is that of `setup` or `start`, if the branch has broken one. */
  renderPrompt(failure: Failure | null): string;
}

/** Runs the agent in the sandbox, after the repo's `start`. If the branch has broken `start`, the agent runs without it. */
export async function runConfined(
  session: ConfinedSession,
  { workspace, failure }: Prepared,
  job: Job,
  repo: RepoRuntime,
): Promise<SessionResult> {
  const own = !failure && session.request.abilities.includes("shell") ? servicesOf(repo) : null;
  const services = own && {
    ...own,
    // A `start` that hangs must fail as itself, before the session's own time runs out.
    timeoutMs: Math.min(own.timeoutMs, session.request.timeoutMs * 0.9),
    onStarted: await watchStartOutput(workspace),
  };
  const first = await runOnce(session, workspace, { services, failure }, repo);
  if (!first.startFailure) return first.result;
  try {
    await requireSoundBase(job, repo, setupError(first.startFailure));
  } catch (error) {
    await removeWorkspace(workspace.dir);
    return silentResult(
      repo.signal.aborted ? { kind: "interrupted" } : { kind: "not-started", message: describeError(error) },
    );
  }
  return (await runOnce(session, workspace, { services: null, failure: first.startFailure }, repo)).result;
}

async function runOnce(
  { agent, request, renderPrompt }: ConfinedSession,
  workspace: Workspace,
  { services, failure }: { services: StepOptions["services"]; failure: Failure | null },
  { secrets }: RepoRuntime,
): Promise<{ result: SessionResult; startFailure: Failure | null }> {
  const policy = workspacePolicy(workspace);
  const step = { services, signal: request.signal, needsCaches: request.abilities.includes("shell") };
  const { result, report } = await inSandbox(policy, step, (sandbox) =>
    agent.runUnattended({
      ...request,
      prompt: renderPrompt(failure),
      checkout: workspace.tree,
      isConfined: policy.mode === "required",
      isNetworkListed: policy.network !== null,
      signal: sandbox.signal,
      wrap: (command) => inRepoScope(() => sandbox.wrap({ ...command, cwd: workspace.tree })),
    }),
  );
  const { startFailure, blocked } = report;
  if (services && startFailure) {
    const output = withholdSecrets(terminalText(startFailure.output), secrets);
    return { result, startFailure: { ...startFailure, key: "start", command: services.command, output, blocked } };
  }
  const [limit] = blocked.limitsHit;
  const { ending } = result;
  if (!limit || (ending.kind !== "crashed" && ending.kind !== "not-started")) return { result, startFailure: null };
  return { result: { ...result, ending: { kind: "limit", limit, message: ending.message } }, startFailure: null };
}
