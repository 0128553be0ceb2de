import type { Reference } from "../config/repo-name.ts";
import type { Connections } from "../github/connections.ts";
import { bestEffort } from "../github/errors.ts";
import { type IssueOrPull, readIssuesOrPulls } from "../github/references.ts";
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
      const dependency: IssueOrPull = {
        ...issue,
        repo: repo.name,
        isPrivate: repo.isPrivate,
        state: "open",
        duplicateOf: null,
      };
      awaited.set(referenceKey(dependency), { kind: "found", dependency, waitsFor: waitsOf(issue) });
      wanted.push(...waitsOf(issue));
    }
  }
  const host = repos[0] ? originOf(repos[0]).host : "";
  for (let depth = 0; depth < DEEPEST && wanted.length > 0; depth++) {
    const unread = uniqueReferences(wanted).filter((reference) => !awaited.has(referenceKey(reference)));
    wanted = [];
    for (const connection of new Set(unread.map(({ repo }) => connections(repo)))) {
      const references = unread.filter(({ repo }) => connections(repo) === connection);
      const targets = await bestEffort(readIssuesOrPulls(connection.github, references));
      for (const [index, reference] of references.entries()) {
        const result = interpret(targets?.[index], host);
        awaited.set(referenceKey(reference), result);
        if (result.kind !== "found") continue;
        // It may have been named by its repo's old name.
        awaited.set(referenceKey(result.dependency), result);
        wanted.push(...result.waitsFor, ...(result.dependency.duplicateOf ? [result.dependency.duplicateOf] : []));
      }
    }
  }
  return awaited;
}

function waitsOf({ dependencies, blockers }: Pick<IssueView, "dependencies" | "blockers">): Reference[] {
  return [...dependencies.waitsFor, ...blockers];
}

function interpret(dependency: IssueOrPull | null | undefined, host: string): Awaited {
  if (!dependency) return { kind: dependency === null ? "missing" : "unreadable" };
  if (dependency.state !== "open") return { kind: "found", dependency, waitsFor: [] };
  const dependencies = parseDependencies(dependency.body, { repo: dependency.repo, host });
  return { kind: "found", dependency, waitsFor: waitsOf({ dependencies, blockers: dependency.blockers }) };
}
