import type { LeftFile } from "../model/branch.ts";
import type { Secrets } from "../system/secrets.ts";
import { resolveRevision } from "./history.ts";
import { acceptsMessage, commitWithHooks, type HookRun, hasHooks } from "./hooks.ts";
import { commitTree } from "./merge.ts";
import { type Mirror, NOT_ON_REMOTE } from "./mirror.ts";
import {
  type BranchTips,
  type LoggedCommit,
  logCommits,
  readMessages,
  rewordingOwn,
  rewriteCommits,
} from "./own-commits.ts";
import { HOOKS_MESSAGE, isSalvage, planFormsToTry, renderInForm, SALVAGE_MESSAGE } from "./plan-message.ts";
import type { Workspace } from "./record.ts";
import { listSalvagedFiles, type SalvagedFile } from "./salvaged-files.ts";
import { type TreeEntry, treeWith } from "./trees.ts";

// Work is saved with the hooks off, so that a save is quick and whole. Before it goes into a pull request, the saved
// files are committed again in a fresh workspace, whose hooks are as `setup` installs them.

interface Request extends BranchTips {
  /** What ralph committed in this job, or in the one whose unpushed work it took over. */
  salvaged: string[];
  /** Whether the branch may hold unfinished work that was pushed as it was saved. */
  includesPushed: boolean;
  /** Makes a workspace and runs `setup` in it. It is called at most once, and the caller removes the workspace. */
  prepare: (start: string) => Promise<Workspace>;
  timeoutMs: number;
  logFile: string;
  secrets: Secrets;
}

type Vetted =
  | { kind: "vetted"; head: string; refused: LeftFile[] }
  /** The hooks refuse how a conflict was resolved, and a merge cannot go without that. */
  | { kind: "merge-refused"; refused: LeftFile[] };

/** The files by which a repo's hooks are defined. */
const HOOK_FILE =
  /(^|\/)(\.husky\/|\.githooks\/|(pre-commit|commit-msg)(\.sh)?$|\.pre-commit-config\.ya?ml$|\.?lefthook[^/]*$)/;

/** The head without the saved files that the repo's hooks refuse. The old head, which has them, must be kept. */
export async function vetSalvage(mirror: Mirror, request: Request): Promise<Vetted> {
  const { head, base, identity, includesPushed } = request;
  const unchanged: Vetted = { kind: "vetted", head, refused: [] };
  const [unpushed, all] = await Promise.all([
    logCommits(mirror, [head, ...NOT_ON_REMOTE]),
    includesPushed ? logCommits(mirror, [head, `^${base}`]) : null,
  ]);
  const files = await listSalvagedFiles(mirror, { ...request, unpushed, commits: all ?? unpushed });
  if (files.length === 0 && !unpushed.some(({ message }) => isSalvage(message))) return unchanged;

  const without = async (some: SalvagedFile[]): Promise<string> => {
    if (some.length === 0) return head;
    const tree = await treeWith(
      mirror,
      head,
      some.map(({ before }) => before),
    );
    return commitTree(mirror, { tree, parents: [head], message: SALVAGE_MESSAGE, identity });
  };
  // An agent that a hook has refused may have edited the hook, and left that uncommitted too.
  const editsHooks = files.filter(
    ({ before, isResolution }) => HOOK_FILE.test(before.path) && /[^0]/.test(before.id) && !isResolution,
  );
  const workspace = await request.prepare(await without(editsHooks));
  const hooks: HookRun = { ...request, workspace, deadline: performance.now() + request.timeoutMs };
  if (!(await hasHooks(hooks))) return unchanged;

  const inForm = await chooseForm(mirror, hooks, request);
  const parent = await without(files);
  const offered = files.filter((file) => !editsHooks.includes(file)).map(({ saved }) => saved);
  const verdict = await commitWithHooks(hooks, { parent, files: offered, message: inForm(SALVAGE_MESSAGE) });
  const kept = `It is kept in the mirror, in commit ${head.slice(0, 12)}`;
  const refused = [
    ...[...verdict.refused].map(([path, said]) => ({ path, reason: `a commit hook refuses it (${said}). ${kept}` })),
    ...editsHooks.map(({ saved }) => ({ path: saved.path, reason: `it changes the commit hooks. ${kept}` })),
  ];
  if (files.some(({ saved, isResolution }) => isResolution && verdict.refused.has(saved.path)))
    return { kind: "merge-refused", refused };

  const [passed] = await logCommits(mirror, ["--max-count=1", verdict.commit ?? parent]);
  // A hook may have changed the message, as by adding a trailer.
  const salvageMessage = verdict.commit && passed ? passed.message : inForm(SALVAGE_MESSAGE);
  const savesAny = files.some((file) => file.unpushed && !refused.some(({ path }) => path === file.saved.path));
  const rebuilt = await rebuildBranch(mirror, request, {
    unpushed,
    files,
    tree: passed?.tree ?? parent,
    reword: (own) => (isSalvage(own) ? salvageMessage : inForm(own)),
    topMessage: savesAny ? salvageMessage : inForm(HOOKS_MESSAGE),
  });
  return { kind: "vetted", head: rebuilt, refused };
}

interface Rebuild {
  unpushed: LoggedCommit[];
  files: SalvagedFile[];
  /** The files as the hooks let them through. */
  tree: string;
  reword: (ownMessage: string) => string;
  topMessage: string;
}

/** A head with that tree. If the hooks changed or refused anything, the saved files move into one commit on top. */
async function rebuildBranch(
  mirror: Mirror,
  { head, identity }: BranchTips,
  { unpushed, files, tree, reword, topMessage }: Rebuild,
): Promise<string> {
  const hasTree = async (sha: string): Promise<boolean> => tree === (await resolveRevision(mirror, `${sha}^{tree}`));
  const undo = (await hasTree(head)) ? new Map() : groupByCommit(files);
  const rest = (await rewriteCommits(mirror, unpushed, { edit: rewordingOwn(reword), undo })) ?? head;
  return (await hasTree(rest)) ? rest : commitTree(mirror, { tree, parents: [rest], message: topMessage, identity });
}

/** Words a message in the first form that the commit-msg hook accepts, or else in the repo's usual one. */
async function chooseForm(mirror: Mirror, hooks: HookRun, tips: BranchTips): Promise<(text: string) => string> {
  const forms = planFormsToTry(...(await readMessages(mirror, tips)));
  const wordings = forms.map((form) => (text: string) => renderInForm(text, form, tips.identity));
  for (const wording of wordings) if (await acceptsMessage(hooks, wording(SALVAGE_MESSAGE))) return wording;
  return wordings[0] ?? String;
}

function groupByCommit(files: SalvagedFile[]): Map<string, TreeEntry[]> {
  const groups = new Map<string, TreeEntry[]>();
  for (const { unpushed } of files) {
    if (unpushed) groups.set(unpushed.commit, [...(groups.get(unpushed.commit) ?? []), unpushed.before]);
  }
  return groups;
}
