import { requireChecksAccess } from "../world/access.ts";
import { combinedState, conclusionOf, latestStatuses, statusOf } from "../world/checks.ts";
import { type CommitFacts, isSigned, listCommits, listTree, readBlob, readCommit } from "../world/history.ts";
import { stepsOf } from "../world/jobs.ts";
import type { CheckRun, Repo, Status } from "../world/model.ts";
import { actorView } from "./post-views.ts";
import { refProtectionFields } from "./protection-views.ts";
import { type Sight, upper, type View } from "./resolve.ts";

export function refView(
  sight: Sight,
  repo: Repo,
  ref: string,
  prefix = /^refs\/\w+\//.exec(ref)?.[0] ?? "",
): View | null {
  const sha = repo.refs.get(ref);
  if (!sha) return null;
  const target = () => commitView(sight, repo, sha);
  return {
    id: `REF_${repo.id}_${ref}`,
    name: ref.slice(prefix.length),
    prefix,
    target,
    ...refProtectionFields(sight, repo, ref),
  };
}

export function objectView(sight: Sight, repo: Repo, { sha, type }: { sha: string; type: string }): View {
  if (type === "commit") return commitView(sight, repo, sha);
  const common = { id: `O_${sha}`, oid: sha, abbreviatedOid: sha.slice(0, 7) };
  if (type === "tree") {
    const entries = () =>
      listTree(repo, sha).map((entry) => ({
        ...{ name: entry.path, type: entry.type, oid: entry.sha, mode: Number.parseInt(entry.mode, 8) },
        object: () => (entry.type === "commit" ? null : objectView(sight, repo, entry)),
      }));
    return { __typename: "Tree", ...common, entries };
  }
  const isBinary = () => readBlob(repo, sha).includes("\0");
  const text = () => (isBinary() ? null : readBlob(repo, sha));
  const byteSize = () => Buffer.byteLength(readBlob(repo, sha));
  return { __typename: "Blob", ...common, isBinary, isTruncated: false, text, byteSize };
}

export function commitView(sight: Sight, repo: Repo, sha: string): View {
  const facts = () => readCommit(repo, sha);
  const person = (who: CommitFacts["author"]) => {
    const login = /^(?:\d+\+)?(.+)@users\.noreply\.github\.com$/.exec(who.email)?.[1] ?? "";
    const user = sight.world.users.get(login.toLowerCase());
    return { ...who, user: user?.type === "User" ? actorView(sight, user) : null };
  };
  return {
    __typename: "Commit",
    id: `C_${repo.id}_${sha}`,
    oid: sha,
    abbreviatedOid: sha.slice(0, 7),
    url: `${sight.world.repoUrl(repo)}/commit/${sha}`,
    message: () => facts().message,
    messageHeadline: () => facts().message.split("\n")[0],
    messageBody: () => facts().message.split("\n").slice(1).join("\n").trim(),
    authoredDate: () => facts().author.date,
    committedDate: () => facts().committer.date,
    pushedDate: null,
    signature: () => (isSigned(repo, sha) ? { __typename: "SshSignature", isValid: true, state: "VALID" } : null),
    author: () => person(facts().author),
    committer: () => person(facts().committer),
    tree: () => objectView(sight, repo, { sha: facts().tree, type: "tree" }),
    parents: () => facts().parents.map((parent) => commitView(sight, repo, parent)),
    history: () => listCommits(repo, [sha]).map((each) => commitView(sight, repo, each.sha)),
    statusCheckRollup: () => rollupView(sight, repo, sha),
    status: () => {
      const statuses = latestStatuses(repo, sha);
      const contexts = statuses.map((status) => statusView(sight, status));
      return statuses.length > 0 ? { state: upper(combinedState(statuses, [])), contexts } : null;
    },
  };
}

export function rollupView(sight: Sight, repo: Repo, sha: string): View | null {
  const statuses = latestStatuses(repo, sha);
  // Unlike the REST list, the rollup keeps the runs that later ones have superseded, except by a re-run.
  const runs = repo.checkRuns.filter((run) => run.sha === sha && !run.job?.replaced);
  const state = upper(combinedState(statuses, runs));
  const contexts = () => ({
    items: [...runs.map((run) => checkRunOrError(sight, run)), ...statuses.map((status) => statusView(sight, status))],
    checkRunCount: runs.length,
    statusContextCount: statuses.length,
  });
  return state ? { id: `SCR_${sha}`, state, contexts, commit: () => commitView(sight, repo, sha) } : null;
}

function statusView(
  sight: Sight,
  { nodeId, context, state, description, targetUrl, createdAt, creator }: Status,
): View {
  return {
    ...{ __typename: "StatusContext", id: nodeId, context, state: upper(state), description, targetUrl },
    ...{ createdAt, updatedAt: createdAt, creator: actorView(sight, creator) },
  };
}

/** An error in a list becomes a null node and an entry in `errors`. */
function checkRunOrError(sight: Sight, run: CheckRun): unknown {
  try {
    requireChecksAccess(sight.caller);
  } catch (error) {
    return error;
  }
  const url = `${sight.world.repoUrl(run.repo)}/runs/${run.id}`;
  const { title = null, summary = null, text = null } = run.output;
  return {
    ...{ __typename: "CheckRun", id: run.nodeId, databaseId: run.id, name: run.name, title, summary, text },
    ...{
      status: upper(run.status),
      conclusion: upper(run.conclusion),
      url,
      permalink: url,
      detailsUrl: run.detailsUrl,
    },
    ...{ startedAt: run.createdAt, completedAt: run.completedAt },
    annotations: () =>
      run.annotations.map((message) => ({
        annotationLevel: "FAILURE",
        path: ".github",
        title: "",
        message,
        rawDetails: "",
      })),
    steps: () =>
      stepsOf(run).map((step) => ({ ...step, status: upper(step.status), conclusion: upper(step.conclusion) })),
    checkSuite: () => suiteView(sight, run),
  };
}

function suiteView({ world }: Sight, check: CheckRun): View {
  const run = check.job?.run;
  const conclusion = upper(run ? conclusionOf(run) : check.conclusion);
  return {
    ...{ id: `CS_${(run ?? check).id}`, databaseId: (run ?? check).id },
    ...{ conclusion, status: upper(run ? statusOf(run) : check.status) },
    app: run ? { slug: "github-actions", name: "GitHub Actions" } : { slug: "checks", name: "Checks" },
    workflowRun: run && {
      ...{
        id: run.nodeId,
        databaseId: run.id,
        event: run.event,
        runAttempt: run.attempt,
        runNumber: run.repo.workflowRuns.indexOf(run) + 1,
        createdAt: run.createdAt,
        workflow: { name: run.name },
      },
      url: `${world.repoUrl(run.repo)}/actions/runs/${run.id}`,
    },
  };
}
