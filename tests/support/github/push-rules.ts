// GitHub gives its own reasons for refusing a ref, which no git hook can do, so the refusal is written here.
import type { Reply } from "./exchange.ts";
import { git } from "./world/bare-repo.ts";
import { listTree } from "./world/history.ts";
import type { Caller, Repo } from "./world/model.ts";

type Update = { ref: string; from: string | null; to: string | null };
type Push = { updates: Update[]; sideBand: boolean; pack: Buffer };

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
  const { ruleset } = repo;
  const barred = ruleset && !caller.byPerson && push.updates.find(({ ref }) => ref.search(ruleset.refs) >= 0);
  if (barred) {
    const violation = ruleset.violation ?? "Cannot update this protected ref.";
    const remark = `error: GH013: Repository rule violations found for ${barred.ref}.\n\n- ${violation}\n\n`;
    return report(push, "push declined due to repository rule violations", remark);
  }
  const workflow = !caller.token.scopes.includes("workflow") && newWorkflowFile(repo, push);
  if (!workflow) return undefined;
  const who = caller.token.fineGrained ? "a Personal Access Token" : "an OAuth App";
  return report(
    push,
    `refusing to allow ${who} to create or update workflow \`${workflow}\` without \`workflow\` scope`,
  );
}

/** A file that some branch already has, byte for byte, is exempt. */
function newWorkflowFile(repo: Repo, { updates, pack }: Push): string | undefined {
  if (pack.length > 0) git(repo.dir, ["unpack-objects", "-q"], pack);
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
