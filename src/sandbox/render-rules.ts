import type { RepoConfig } from "../config/config.ts";
import { renderHost } from "../config/hosts.ts";
import { inlineCode } from "../text/escape.ts";
import { renderSome } from "../text/plain-text.ts";
import { isNetworkListed } from "./policy.ts";

const PLAIN_SHELL = [
  "Keep shell commands plain: loops, subshells, `$(…)`, `source`, `xargs` and writes outside the checkout may be denied.",
  "Never background anything.",
];

const FREE_SHELL = [
  "You are in a sandbox, with an ordinary shell. `/tmp` is scratch space, and is gone when you stop.",
  "A bare `&` is denied. Start a dev server in brackets, as in `(npm run dev >/tmp/dev.log 2>&1 &)`, and wait for its port with `curl --retry 20 --retry-connrefused`. It runs until you stop.",
  "To look at a page, use the repo's Playwright, or if it is installed: `chromium --headless --no-sandbox --no-proxy-server --screenshot=/tmp/page.png http://localhost:PORT`. Then read the picture.",
];

/** What the agent must know of its shell and its network. */
export function renderSandboxRules({
  sandbox,
  agent,
  setup,
}: Pick<RepoConfig, "sandbox" | "agent" | "setup">): string[] {
  const shell = sandbox.mode === "required" && !agent.permissions ? FREE_SHELL : PLAIN_SHELL;
  if (!isNetworkListed(sandbox)) return shell;
  const hosts = renderSome(
    sandbox.hosts.map((host) => inlineCode(renderHost(host))),
    30,
  );
  const allowed = [setup && "the hosts that setup uses", hosts].filter(Boolean).join(", and to ");
  return [
    ...shell,
    `The network is closed${allowed && `, except to ${allowed}`}. A 403 from the proxy ("CONNECT tunnel failed") means that the owner has not listed that host in \`sandbox.hosts\`. Do not retry or look for another way: ralph tells the owner. A program that ignores \`HTTPS_PROXY\` finds no network at all.`,
  ];
}
