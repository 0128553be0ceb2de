import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { configVariables } from "../git/environment.ts";
import { type Git, splitLines, splitNul } from "../git/run-git.ts";
import type { SandboxPolicy } from "./policy.ts";

/** Widens a policy to a person's own checkout at `tree`, for the loop. `git` is null outside a repository. */
export async function prepareCheckoutPolicy(
  base: SandboxPolicy,
  tree: string,
  git: Git | null,
): Promise<SandboxPolicy> {
  const policy = { ...base, read: [join(base.home, ".config/git/ignore")], write: [tree, ...base.write] };
  if (!git) return policy;
  const [common = ""] = splitLines((await git(["rev-parse", "--path-format=absolute", "--git-common-dir"])).stdout);
  mkdirSync(join(common, "hooks"), { recursive: true });
  // The global config may hold tokens, so only these settings are taken from it.
  const wanted = "^(user\\.(name|email)|core\\.(autocrlf|excludesfile))$";
  const { stdout } = await git(["config", "-z", "--type=path", "--get-regexp", wanted], { accept: [1] });
  const settings: Record<string, string> = Object.fromEntries(splitNul(stdout).map((entry) => entry.split("\n", 2)));
  return {
    ...policy,
    // The config and the hooks are read-only, because the person's own git runs what they hold.
    read: [...policy.read, join(common, "config"), join(common, "hooks"), settings["core.excludesfile"] ?? []].flat(),
    write: [...policy.write, common],
    env: { ...policy.env, ...configVariables(settings), GIT_TERMINAL_PROMPT: "0", GIT_EDITOR: "true" },
  };
}
