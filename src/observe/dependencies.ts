import type { Reference } from "../config/repo-name.ts";
import type { GitHub } from "../github/client.ts";
import { bestEffort } from "../github/errors.ts";
import { type IssueOrPull, readIssuesOrPulls } from "../github/references.ts";
import { issueOfBranch } from "../model/branch-names.ts";
import type { Awaited, IssueView, RepoSnapshot } from "../model/snapshot.ts";
import { isTrusted } from "../model/trust.ts";
import { originOf, referenceKey, uniqueReferences } from "../plan/parse-references.ts";
import { partsOf } from "../plan/plan-parent.ts";
import { isPartial } from "../posts/facts.ts";
import type { RunContext } from "./context.ts";
import { ParsedTexts } from "./parsed-texts.ts";
import { loadTrust } from "./trust.ts";

/** How far a chain is followed outside the polled issues. Only the search for cycles needs more than the first step. */
const DEEPEST = 10;

/** `waiter` is the repo of the polled issue at which the chain starts. It decides who is trusted. */
type Wanted = Reference & { waiter: RepoSnapshot };

/** All that the issues wait for, and what those wait for in turn. */
export async function loadAwaited(run: RunContext, repos: readonly RepoSnapshot[]): Promise<Map<string, Awaited>> {
  const { connections } = run;
  const awaited = new Map<string, Awaited>();
  let wanted: Wanted[] = [];
  for (const repo of repos) {
    for (const issue of repo.issues.filter(({ isOpen }) => isOpen)) {
      const waitsFor = [...waitsOf(issue), ...partsOf(issue, repo)];
      wanted.push(...waitsFor.map((reference) => ({ ...reference, waiter: repo })));
      // After a merge it matters whether the issue was reopened, which the poll does not read.
      if (issue.pulls.some(({ state }) => state === "MERGED")) continue;
      const dependency = asDependency(issue, repo);
      awaited.set(referenceKey(dependency), { kind: "found", dependency, waitsFor, partialPulls: [] });
    }
  }
  const loadWaits = waitsLoader(run);
  for (let depth = 0; depth < DEEPEST && wanted.length > 0; depth++) {
    const unread = uniqueReferences(wanted).filter((reference) => !awaited.has(referenceKey(reference)));
    wanted = [];
    for (const connection of new Set(unread.map(({ repo }) => connections(repo)))) {
      const references = unread.filter(({ repo }) => connections(repo) === connection);
      const targets = await bestEffort(readIssuesOrPulls(connection.github, references));
      for (const [index, { waiter, ...reference }] of references.entries()) {
        const dependency = targets?.[index];
        const partialPulls = dependency && (await bestEffort(listPartialPulls(connection.github, dependency)));
        if (!dependency || !partialPulls) {
          awaited.set(referenceKey(reference), { kind: dependency === null ? "missing" : "unreadable" });
          continue;
        }
        const waitsFor = await loadWaits(dependency, waiter);
        // It may have been named by its repo's old name.
        for (const name of [reference, dependency])
          awaited.set(referenceKey(name), { kind: "found", dependency, waitsFor, partialPulls });
        const next = dependency.duplicateOf ? [...waitsFor, dependency.duplicateOf] : waitsFor;
        wanted.push(...next.map((it) => ({ ...it, waiter })));
      }
    }
  }
  return awaited;
}

/** It costs a request only for an issue that is still open after the merge of a pull request on one of ralph's branches. */
async function listPartialPulls(github: GitHub, { repo, number, state, pulls }: IssueOrPull): Promise<number[]> {
  const merged = pulls.filter((pull) => pull.state === "MERGED" && issueOfBranch(pull.branch) === number);
  if (state === "done" || merged.length === 0) return [];
  const references = merged.map((pull) => ({ repo, number: pull.number }));
  const read = await readIssuesOrPulls(github, references);
  return read.flatMap((pull) => (pull && isPartial(pull.pullBody ?? "", number) ? pull.number : []));
}

function asDependency(issue: IssueView, { name, isPrivate }: RepoSnapshot): IssueOrPull {
  return { ...issue, repo: name, isPrivate, state: "open", duplicateOf: null, writers: [], restarts: [] };
}

function waitsOf({ dependencies, blockers }: Pick<IssueView, "dependencies" | "blockers">): Reference[] {
  return [...dependencies.waitsFor, ...blockers];
}

/** Reads what an awaited issue waits for in turn. Nobody approved its body, so that counts only if trusted people wrote it. */
function waitsLoader(run: RunContext): (dependency: IssueOrPull, waiter: RepoSnapshot) => Promise<Reference[]> {
  const texts = new Map<RepoSnapshot, ParsedTexts>();
  return async ({ state, repo, body, writers, blockers }, waiter) => {
    if (state !== "open") return [];
    // Without a number it names no issue, and nobody's permission has to be looked up.
    if (!/\d/.test(body)) return blockers;
    const trust = await loadTrust(run, waiter, writers);
    if (!writers.every((login) => isTrusted(login, trust))) return blockers;
    const parsed = texts.get(waiter) ?? new ParsedTexts(run, waiter.id);
    texts.set(waiter, parsed);
    return waitsOf({ ...(await parsed.load(body, { ...originOf(waiter), repo })), blockers });
  };
}
