import type { Reference } from "../config/repo-name.ts";
import type { Connections } from "../github/connections.ts";
import { bestEffort } from "../github/errors.ts";
import { readTargets, type Target } from "../github/references.ts";
import type { Awaited, IssueView, RepoSnapshot } from "../model/snapshot.ts";
import { parseDependencies } from "../plan/parse-dependencies.ts";
import { originOf, referenceKey, uniqueReferences } from "../plan/parse-references.ts";

/** How far a chain is followed outside the polled issues. Only the search for cycles needs more than the first step. */
const DEEPEST = 10;

/** All that the issues wait for, and what those wait for in turn. */
export async function readAwaited(
  connections: Connections,
  repos: readonly RepoSnapshot[],
): Promise<Map<string, Awaited>> {
  const awaited = new Map<string, Awaited>();
  let wanted: Reference[] = [];
  for (const repo of repos) {
    for (const issue of repo.issues.filter(({ isOpen }) => isOpen)) {
      const target: Target = { ...issue, repo: repo.name, isPrivate: repo.isPrivate, state: "open", duplicateOf: null };
      awaited.set(referenceKey(target), { kind: "found", target, waitsFor: waitsOf(issue) });
      wanted.push(...waitsOf(issue));
    }
  }
  const host = repos[0] ? originOf(repos[0]).host : "";
  for (let depth = 0; depth < DEEPEST && wanted.length > 0; depth++) {
    const unread = uniqueReferences(wanted).filter((reference) => !awaited.has(referenceKey(reference)));
    wanted = [];
    for (const connection of new Set(unread.map(({ repo }) => connections(repo)))) {
      const references = unread.filter(({ repo }) => connections(repo) === connection);
      const targets = await bestEffort(readTargets(connection.github, references));
      for (const [index, reference] of references.entries()) {
        const result = interpret(targets?.[index], host);
        awaited.set(referenceKey(reference), result);
        if (result.kind !== "found") continue;
        // It may have been named by its repo's old name.
        awaited.set(referenceKey(result.target), result);
        wanted.push(...result.waitsFor, ...(result.target.duplicateOf ? [result.target.duplicateOf] : []));
      }
    }
  }
  return awaited;
}

function waitsOf({ dependencies, blockers }: Pick<IssueView, "dependencies" | "blockers">): Reference[] {
  return [...dependencies.waitsFor, ...blockers];
}

function interpret(target: Target | null | undefined, host: string): Awaited {
  if (!target) return { kind: target === null ? "missing" : "unreadable" };
  if (target.state !== "open") return { kind: "found", target, waitsFor: [] };
  const dependencies = parseDependencies(target.body, { repo: target.repo, host });
  return { kind: "found", target, waitsFor: waitsOf({ dependencies, blockers: target.blockers }) };
}
