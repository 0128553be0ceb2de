import { identityVariables } from "../git/environment.ts";
import type { Identity } from "../git/installation.ts";
import { splitNul } from "../git/run-git.ts";
import { type Mirror, NOT_ON_REMOTE } from "./mirror.ts";

const FORMAT = ["%H", "%T", "%P", "%an", "%ae", "%ad", "%ce", "%B"].join("%n");

/**
 * `head`, with each unpushed commit made anew that has an address which the owner no longer uses. GitHub may have refused
 * that address as private. The commits in `not` are left alone too.
 */
export async function withCurrentAddress(
  mirror: Mirror,
  { head, not, identity }: { head: string; not: string[]; identity: Identity },
): Promise<string> {
  const flags = ["-z", "--reverse", "--topo-order", "--date=raw", `--format=${FORMAT}`];
  const { stdout } = await mirror.git(["log", ...flags, head, ...NOT_ON_REMOTE, ...not, "--"]);
  const remade = new Map<string, string>();
  for (const entry of splitNul(stdout)) {
    const [sha = "", tree = "", parentList = "", name = "", email = "", date = "", committer = "", ...lines] =
      entry.split("\n");
    const parents = parentList.split(" ").filter(Boolean);
    if (committer === identity.email && !parents.some((parent) => remade.has(parent))) continue;
    const author = email === committer ? identity : { name, email };
    const env = {
      ...identityVariables(identity),
      GIT_AUTHOR_NAME: author.name,
      GIT_AUTHOR_EMAIL: author.email,
      GIT_AUTHOR_DATE: date,
    };
    // A sign-off has to name the author.
    const input = lines.join("\n").replaceAll(`${name} <${email}>`, () => `${author.name} <${author.email}>`);
    const args = ["commit-tree", tree, ...parents.flatMap((parent) => ["-p", remade.get(parent) ?? parent])];
    remade.set(sha, (await mirror.git(args, { input, env })).stdout.trim());
  }
  return remade.get(head) ?? head;
}
