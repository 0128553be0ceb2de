import { basename } from "node:path";
import type { RepoConfig } from "../../config/config.ts";
import type { ProcessContext } from "../../config/context.ts";
import { probeSandbox } from "../../sandbox/confine.ts";
import { type HiddenTool, listHiddenTools } from "../../sandbox/hidden-tools.ts";
import { findLimiter, MOST_TASKS } from "../../sandbox/limits.ts";
import { sandboxPolicy, strictestOf } from "../../sandbox/policy.ts";
import type { Environment } from "../../system/program.ts";
import { renderSome } from "../../text/plain-text.ts";
import { listCalledPrograms } from "../called-programs.ts";
import { type Check, fail, ok, probe, warn } from "../check.ts";

const GB = 1024 ** 3;

export async function* checkSandbox(context: ProcessContext): AsyncGenerator<Check> {
  const { config, env } = context;
  const strictest = strictestOf(config.repos.length > 0 ? config.repos.map((repo) => repo.sandbox) : [config.sandbox]);
  if (strictest) {
    yield await probe("Sandbox", "Install bubblewrap.", () =>
      probeSandbox(strictest, env).then(() => "bubblewrap starts"),
    );
  }
  const unconfined = config.repos.filter(({ sandbox }) => sandbox.mode === "off");
  if (unconfined.length > 0) {
    const detail = `off for ${namesOf(unconfined)}, where the agent can reach all that you can, on any host and with no limit on memory.`;
    yield warn("Sandbox", detail, "On Linux, install bubblewrap and set sandbox.mode to required.");
  }
  const confined = config.repos.filter((repo) => !unconfined.includes(repo));
  if (confined.length === 0) return;
  yield checkNetwork(confined);
  for (const memory of new Set(confined.map(({ sandbox }) => sandbox.memory))) yield await checkLimits(memory, env);
  const tools = confined.flatMap((repo) => checkTools(repo, context));
  yield* new Map(tools.map((check) => [JSON.stringify(check), check])).values();
}

function checkNetwork(repos: RepoConfig[]): Check {
  const open = repos.filter(({ sandbox }) => sandbox.network === "open");
  if (open.length === 0) return ok("Network", "only listed hosts can be reached from the sandbox");
  return warn(
    "Network",
    `open for ${namesOf(open)}, so a script that the agent runs can send the code, and Claude's login, to any host.`,
    "Write `network: listed` under `sandbox` in the config, then run: ralph doctor --deep",
  );
}

async function checkLimits(memory: string, env: Environment): Promise<Check> {
  const limiter = await findLimiter(memory, env);
  if (limiter.kind === "unavailable") {
    return warn(
      "Limits",
      `there is no limit on a job's memory or processes, because ${limiter.reason}.`,
      "Run ralph under a systemd user manager, as `ralph install` does, or in a container with limits of its own.",
    );
  }
  const size = limiter.memoryBytes === null ? "any amount" : `${(limiter.memoryBytes / GB).toFixed(1)} GB`;
  return ok("Limits", `each step gets ${size} of memory, and ${MOST_TASKS} processes and threads`);
}

/** A tool that the repo's own commands call is a failure. Of the others, the agent may never need one. */
function checkTools(repo: RepoConfig, { env, paths, secrets }: ProcessContext): Check[] {
  const policy = sandboxPolicy({ config: repo.sandbox, env, paths, secrets, cacheDir: paths.packageCaches });
  const called = listCalledPrograms(repo);
  // The agent's own program is always shown to it, and it has no use for the other two.
  const ignored = [basename(repo.agent.command), "ralph", "gh"];
  const hidden = listHiddenTools(policy, called).filter(({ name }) => called.includes(name) || !ignored.includes(name));
  const needed = hidden.filter(({ name }) => called.includes(name));
  return [
    ...describeTools(needed, fail),
    ...describeTools(
      hidden.filter((tool) => !needed.includes(tool)),
      warn,
    ),
  ];
}

function* describeTools(tools: HiddenTool[], report: typeof warn): Generator<Check> {
  const linked = tools.filter((tool) => tool.kind === "hidden");
  const snaps = tools.filter((tool) => tool.kind === "snap");
  if (linked.length > 0) {
    const detail = `on PATH, but installed in a folder that the sandbox hides: ${namesOf(linked)}.`;
    yield report("Tools", detail, renderReadFix(linked.flatMap((tool) => tool.folders)));
  }
  if (snaps.length > 0) {
    const detail = `a snap cannot run in the sandbox, which shows neither /snap nor snapd: ${namesOf(snaps)}.`;
    yield report("Tools", detail, "If jobs need one, install it another way, ahead of /snap/bin on PATH.");
  }
}

export function renderReadFix(folders: readonly string[]): string {
  return `If jobs need that, add this under \`sandbox\` in the config: read: ${JSON.stringify([...new Set(folders)])}`;
}

function namesOf(things: readonly { name: string }[]): string {
  return renderSome(
    things.map(({ name }) => name),
    10,
  );
}
