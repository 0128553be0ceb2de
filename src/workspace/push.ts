import { callRemote, isAccessDenied, isTransient, withoutToken } from "../git/remote.ts";
import { causeIn, GitError, type GitResult } from "../git/run-git.ts";
import { inTurn, type Mirror } from "./mirror.ts";

type Push =
  // `queued`: the branch's pull request is in a merge queue.
  | { kind: "pushed" | "behind" | "queued" }
  // `holdsRepo`: GitHub would refuse any other branch of ralph's too.
  | { kind: "refused"; cause: string; fix: string; holdsRepo: boolean };

const RALPH_BRANCH = /^ralph\/(\d+|lessons)(-[\p{L}\p{N}_-]+)?$/u;
const FULL_SHA = /^(?!0+$)([0-9a-f]{40}|[0-9a-f]{64})$/;
const BEHIND =
  /\[rejected\] \((non-fast-forward|fetch first)\)|but expected|reference already exists|incorrect old value/;

// A refusal is for what these commits hold, or else for who pushes them and where to. A rule can be of either kind.
const FOR_CONTENT =
  /workflow.{0,3} (scope|permission)|push protection|contain secrets|GH001|large files|file (path|size|extension)|commit message|merge commits|force.push/i;
const FOR_THE_REPO = /GH00[67]|GH013|private email|protected branch|rule violation|archived/i;

const FIXES: [RegExp, string][] = [
  [
    /workflow.{0,3} (scope|permission)/i,
    "Give the token the `workflow` scope, or for a fine-grained token, write access to Workflows. `ralph doctor` says how: `gh auth refresh` alone does not change the token that ralph has saved.",
  ],
  [/push protection|contain secrets/i, "GitHub found a secret in the commits. Have it removed, or allow it on GitHub."],
  [/GH001|large files/i, "Have the large file removed from the commits."],
  [
    /verified signatures/i,
    "Have ralph sign its commits with `github.sign_key`, or exempt ralph/* branches from that rule.",
  ],
  [/GH007|private email/i, "Set git's user.email to your GitHub noreply address."],
  [
    /GH006|GH013|protected branch|rule violation/i,
    "Exempt ralph/* branches from that rule in the repository's settings.",
  ],
  [/archived/i, "Unarchive the repository, or take it out of the config."],
];

/** The only push in ralph: one commit to one ralph/* branch, never forced and never a deletion. */
export async function pushBranch(mirror: Mirror, sha: string, branch: string): Promise<Push> {
  if (!RALPH_BRANCH.test(branch)) throw new Error(`ralph pushes only to ralph/<number> branches, not to "${branch}".`);
  // An empty source would delete the branch, and a leading + would force it.
  if (!FULL_SHA.test(sha)) throw new Error(`ralph pushes only a full commit id, not "${sha}".`);
  const args = ["push", "--porcelain", "--no-follow-tags", "origin", `${sha}:refs/heads/${branch}`];
  const push = async (): Promise<Push> =>
    parsePush(await mirror.online(args, { accept: [1, 128], timeoutMs: 30 * 60_000 }), mirror);
  return inTurn(mirror, () => callRemote(mirror.remote, mirror.signal, push));
}

function parsePush({ exitCode, stdout, stderr }: GitResult, { remote }: Mirror): Push {
  if (exitCode === 0) return { kind: "pushed" };
  const verdict = /^!\t\S+\t(.*)$/m.exec(stdout)?.[1] ?? "";
  const said = withoutToken(`${stderr.replace(/^error: failed to push.*$/m, "")}\n${verdict}`, remote);
  if (BEHIND.test(said)) return { kind: "behind" };
  if (/merge queue/i.test(said) && said.includes("GH006")) return { kind: "queued" };
  const cause = causeIn(said.replace(/^remote: */gm, ""));
  const denied = isAccessDenied(said);
  if (!denied && (isTransient(said) || !verdict.startsWith("[remote rejected]"))) {
    throw new GitError(`git push failed: ${cause}`, "failed", said);
  }
  const general = denied
    ? "Give ralph's token or ssh key write access to the repository's contents."
    : "Check the repository's rules and hooks for ralph/* branches.";
  return {
    kind: "refused",
    cause,
    fix: FIXES.find(([pattern]) => pattern.test(said))?.[1] ?? general,
    holdsRepo: (denied || FOR_THE_REPO.test(said)) && !FOR_CONTENT.test(said),
  };
}
