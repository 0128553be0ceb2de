// Signing commits with the ssh key in `github.sign_key`. The agent never has that key, so ralph signs its commits afterwards.

import { configVariables, QUIET_SETTINGS } from "../git/environment.ts";
import { splitNul } from "../git/run-git.ts";
import { describeError, UserError } from "../system/user-error.ts";
import { type Mirror, NOT_ON_REMOTE } from "./mirror.ts";
import { type LoggedCommit, logCommits, writeCommit } from "./own-commits.ts";

/**
 * The head once each unpushed commit is signed. Without a key it is `head` itself. The commits in `not` are left alone,
 * and so are those of tags, which are other people's.
 */
export async function signUnpushed(
  { mirror, signKey }: { mirror: Mirror; signKey: string | null },
  head: string,
  not: readonly string[] = [],
): Promise<string> {
  if (!signKey) return head;
  const range = [head, ...NOT_ON_REMOTE, "--tags", ...not];
  const unsigned = await listUnsigned(mirror, range);
  const copies = new Map<string, string>();
  for (const commit of await logCommits(mirror, range)) {
    if (!unsigned.includes(commit.sha) && !commit.parents.some((parent) => copies.has(parent))) continue;
    const parents = commit.parents.map((parent) => copies.get(parent) ?? parent);
    copies.set(commit.sha, await commitSigned(mirror, { ...commit, parents }, signKey));
  }
  return copies.get(head) ?? head;
}

/** `range` is what `git log` takes. */
export async function listUnsigned(mirror: Mirror, range: readonly string[]): Promise<string[]> {
  const { stdout } = await mirror.git(["log", "-z", "--format=raw", ...range, "--"]);
  // git indents the message, so no line of it can pass for this header.
  return splitNul(stdout).flatMap((entry) => (/^gpgsig /m.test(entry) ? [] : (/^commit (\w+)/.exec(entry)?.[1] ?? [])));
}

async function commitSigned(mirror: Mirror, commit: LoggedCommit, key: string): Promise<string> {
  const env = { ...configVariables({ ...QUIET_SETTINGS, "gpg.format": "ssh" }), SSH_ASKPASS_REQUIRE: "never" };
  try {
    return await writeCommit(mirror, commit, { flags: [`-S${key}`], env });
  } catch (error) {
    throw new UserError(`The key in github.sign_key could not sign. ${describeError(error)}`, {
      hint: "`ralph doctor` says what is wrong with it.",
    });
  }
}
