// GitHub gives its own reasons for refusing a ref, which no git hook can do, so the refusal is written here.
import type { Reply } from "./exchange.ts";
import { git } from "./world/bare-repo.ts";
import { isAncestor, isSigned, listCommits, listTree } from "./world/history.ts";
import type { Caller, Repo, Rule } from "./world/model.ts";
import { enforcedProtection, rulesFor } from "./world/repos.ts";
import { pullsOf } from "./world/world.ts";

type Update = { ref: string; from: string | null; to: string | null };
type Push = { updates: Update[]; sideBand: boolean; pack: Buffer };

const VIOLATIONS: Record<Rule, string> = {
  creation: "Cannot create ref due to creations being restricted.",
  update: "Cannot update this protected ref.",
  deletion: "Cannot delete this branch",
  non_fast_forward: "Cannot force-push to this branch",
  pull_request: "Changes must be made through a pull request.",
  required_signatures: "Commits must have verified signatures.",
};
const PRIVATE_EMAIL = `error: GH007: Your push would publish a private email address.
You can make your email public or disable this protection by visiting:
https://github.com/settings/emails
`;
const QUEUED = `error: A pull request for this branch has been added to a merge queue. Branches that
are queued for merging cannot be updated. To modify this branch, dequeue the
associated pull request.
`;

export function parseUpdates(body: Buffer): Push {
  const updates: Update[] = [];
  let sideBand = false;
  let at = 0;
  for (let size = lengthAt(body, at); size > 0; at += size, size = lengthAt(body, at)) {
    const line = body.subarray(at + 4, at + size).toString();
    const [, from, to, ref] = /^(\w{40}) (\w{40}) ([^\0\n]+)/.exec(line) ?? [];
    const orNull = (sha = "") => (/^0+$/.test(sha) ? null : sha);
    if (ref) updates.push({ ref, from: orNull(from), to: orNull(to) });
    sideBand ||= line.includes("side-band-64k");
  }
  return { updates, sideBand, pack: body.subarray(at + 4) };
}

function lengthAt(body: Buffer, at: number): number {
  return Number.parseInt(body.subarray(at, at + 4).toString(), 16);
}

export function refusePush(repo: Repo, caller: Caller, push: Push): Reply | undefined {
  // Some rules look at the commits, which git has not received yet.
  const looks =
    repo.ruleset?.rules ||
    repo.protections.length > 0 ||
    caller.user.privateEmail ||
    !caller.token.scopes.includes("workflow");
  if (looks && push.pack.length > 0) git(repo.dir, ["unpack-objects", "-q"], push.pack);
  for (const update of push.updates) {
    const refusal = refuseUpdate(repo, caller, update);
    if (refusal) return report(push, refusal.reason, refusal.remark);
  }
  const workflow = !caller.token.scopes.includes("workflow") && newWorkflowFile(repo, push);
  if (!workflow) return undefined;
  const who = caller.token.fineGrained ? "a Personal Access Token" : "an OAuth App";
  return report(
    push,
    `refusing to allow ${who} to create or update workflow \`${workflow}\` without \`workflow\` scope`,
  );
}

function refuseUpdate(repo: Repo, caller: Caller, update: Update): { reason: string; remark: string } | undefined {
  const { ref, to } = update;
  const { privateEmail } = caller.user;
  if (privateEmail && to && listCommits(repo, ["-1", to])[0]?.author.email === privateEmail) {
    return { reason: "push declined due to email privacy restrictions", remark: PRIVATE_EMAIL };
  }
  if (
    pullsOf(repo).some(({ pull }) => pull.queueEntry && pull.headRepo === repo && ref === `refs/heads/${pull.headRef}`)
  ) {
    const remark = `error: GH006: Protected branch update failed for ${ref}.\n${QUEUED}\n`;
    return { reason: "protected branch hook declined", remark };
  }
  const mustSign = enforcedProtection(repo, ref, caller.user)?.requiresSignatures;
  if (mustSign && breaks(repo, "required_signatures", update)) {
    const remark = `error: GH006: Protected branch update failed for ${ref}.\n\n- ${VIOLATIONS.required_signatures}\n`;
    return { reason: "protected branch hook declined", remark };
  }
  const isExempt = repo.ruleset?.bypassedBy?.includes(caller.user);
  const broken = isExempt ? [] : rulesFor(repo, ref).filter((rule) => breaks(repo, rule, update));
  if (broken.length === 0) return undefined;
  const list = broken.map((rule) => `- ${repo.ruleset?.violation ?? VIOLATIONS[rule]}\n\n`).join("");
  const remark = `error: GH013: Repository rule violations found for ${ref}.\n\n${list}`;
  return { reason: "push declined due to repository rule violations", remark };
}

function breaks(repo: Repo, rule: Rule, { from, to }: Update): boolean {
  if (!to) return rule === "deletion";
  if (rule === "required_signatures") {
    const commits = listCommits(repo, [to, "--not", ...(from ? [from] : repo.refs.values())]);
    return commits.some(({ sha }) => !isSigned(repo, sha));
  }
  if (!from) return rule === "creation";
  return rule === "non_fast_forward" ? !isAncestor(repo, from, to) : rule === "update" || rule === "pull_request";
}

/** A file that some branch already has, byte for byte, is exempt. */
function newWorkflowFile(repo: Repo, { updates }: Push): string | undefined {
  const workflows = (sha: string) =>
    listTree(repo, sha, true).filter(({ path }) => path.startsWith(".github/workflows/"));
  const known = [...new Set(repo.refs.values())].flatMap(workflows);
  return updates
    .flatMap(({ to }) => (to ? workflows(to) : []))
    .find(({ path, sha }) => !known.some((file) => file.path === path && file.sha === sha))?.path;
}

function report({ updates, sideBand }: Push, reason: string, remark = ""): Reply {
  const packet = (text: string) => (Buffer.byteLength(text) + 4).toString(16).padStart(4, "0") + text;
  const status = `${["unpack ok\n", ...updates.map(({ ref }) => `ng ${ref} ${reason}\n`)].map(packet).join("")}0000`;
  const body = sideBand ? `${remark && packet(`\x02${remark}`)}${packet(`\x01${status}`)}0000` : status;
  return { status: 200, headers: { "content-type": "application/x-git-receive-pack-result" }, body };
}
