// The words for what the sandbox stopped. All of it is Markdown that is safe to post, and reads well in a terminal too.

import { inlineCode } from "../text/escape.ts";
import { renderSome } from "../text/plain-text.ts";
import { type Limit, MOST_TASKS } from "./limits.ts";
import { type Blocked, MOST_REFUSED_HOSTS } from "./step-report.ts";

const MOST_SHOWN = 10;

const LIMIT_CAUSES: Record<Limit, string> = {
  memory: "a process was killed for using more than `sandbox.memory`",
  tasks: `the limit of ${MOST_TASKS} processes and threads was reached`,
};

/** Parts of a sentence, to stand beside a command's exit code. */
export function renderBlockedCauses({ refusedHosts, limitsHit }: Blocked): string[] {
  const hosts = renderSome(refusedHosts.map((host) => inlineCode(host, 80)));
  return [...(hosts ? [`the sandbox refused ${hosts}`] : []), ...limitsHit.map((limit) => LIMIT_CAUSES[limit])];
}

/** For each thing that was stopped, what happened and what the owner can do. */
export function renderBlockedFixes({ refusedHosts, limitsHit }: Blocked): string[] {
  const limits = {
    memory: "A process was killed for using too much memory. If that is no leak, raise `sandbox.memory`.",
    tasks: `A command reached the sandbox's limit of ${MOST_TASKS} processes and threads.`,
  };
  return [...(refusedHosts.length > 0 ? [renderHostsFix(refusedHosts)] : []), ...limitsHit.map((it) => limits[it])];
}

function renderHostsFix(hosts: readonly string[]): string {
  // To YAML, the bracket of an IPv6 address would start a list.
  const entries = hosts.slice(0, MOST_SHOWN).map((host) => (host.startsWith("[") ? `"${host}"` : host));
  const line = inlineCode(`hosts: [${entries.join(", ")}]`, 3000);
  const atLeast = hosts.length >= MOST_REFUSED_HOSTS ? "at least " : "";
  const more = hosts.length > MOST_SHOWN ? ` It also refused ${atLeast}${hosts.length - MOST_SHOWN} more.` : "";
  return `The sandbox refused connections. To allow the hosts that you trust, add them under \`sandbox\` in ralph's config: ${line}.${more}`;
}
