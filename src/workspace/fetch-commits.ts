import { quoteForShell } from "../text/plain-text.ts";
import { inTurn } from "./mirror.ts";
import type { Workspace } from "./record.ts";
import { confineGit } from "./repository.ts";

/** Brings commits from a workspace into the mirror. The side that reads the workspace runs confined, and the mirror checks every object that it sends. */
export async function fetchCommits(
  workspace: Workspace,
  refspecs: string[],
  repository = workspace.repository,
): Promise<void> {
  const { mirror } = workspace;
  const { command, args, env } = confineGit(workspace, ["upload-pack"]);
  // These show in the process list, so the proxy variables, which may hold a password, stay out.
  const variables = Object.entries({ ...env, GIT_PROTOCOL: "version=2" })
    .filter(([name]) => /^(PATH|HOME|GIT_\w+)$/.test(name))
    .map(([name, value]) => `${name}=${value}`);
  const words = ["env", "-i", ...variables, command, ...args].map(quoteForShell);
  const flags = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", `--upload-pack=${words.join(" ")}`];
  await inTurn(mirror, () => mirror.git(["-c", "fetch.fsckObjects=true", "fetch", ...flags, repository, ...refspecs]));
}
