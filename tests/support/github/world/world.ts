import { Later } from "./later.ts";
import type { Caller, Identity, Issue, Node, Post, Pull, RefMove, Repo, Token, User } from "./model.ts";

/** Comment and review ids no longer fit 32 bits, and say nothing about order across kinds. */
const FIRST_IDS: Record<string, number> = { IC: 3_700_000_000, PRR: 3_100_000_000, PRRC: 2_600_000_000 };

export type WorkLimits = {
  /** How many pull requests one query can have `mergeable`, `mergeStateStatus` or a rollup for. */
  pullStatuses?: number;
  /** How many items of lists one query can return, at any depth. */
  nodes?: number;
  /** A query over a limit times out with 502, in place of partial data and RESOURCE_LIMITS_EXCEEDED. */
  timesOut?: boolean;
};

export class World {
  origin = "";
  /** Job logs are served from another origin, so that a token is not forwarded with the redirect. */
  storageOrigin = "";
  /** Counts the requests, so that a rule can tell a later read from the same one. */
  requestNumber = 0;
  readonly dir: string;
  readonly now: () => number;
  readonly later: Later;
  readonly repos: Repo[] = [];
  readonly users = new Map<string, User>();
  readonly nodes = new Map<string, Node>();
  readonly refMoves: RefMove[] = [];
  readonly uploads: { url: string; type: string; bytes: Buffer }[] = [];
  readonly switches = {
    /** An old GitHub Enterprise Server: no issue dependencies, duplicates, sub-issues or Copilot fields. */
    oldSchema: false,
    /** A GraphQL query that names more repositories than this times out with 502. */
    graphqlRepoLimit: Number.POSITIVE_INFINITY,
    graphqlWorkLimits: {} as WorkLimits,
    /** How the event of a deleted label comes back: with `label: null`, or as a null node and an error with no type. */
    deletedLabels: "null-label" as "null-label" | "null-node",
  };
  readonly #tokens = new Map<User, Token>();
  #lastId = 1000;

  constructor(dir: string, now: () => number) {
    this.dir = dir;
    this.now = now;
    this.later = new Later(now);
  }

  timestamp(): string {
    return toTimestamp(this.now());
  }

  identity(prefix: string): Identity {
    const id = (FIRST_IDS[prefix] ?? 0) + ++this.#lastId;
    return { id, nodeId: `${prefix}_kwDO${Buffer.from(String(id)).toString("base64url")}` };
  }

  register<T extends Node>(node: T): T {
    this.nodes.set(node.nodeId, node);
    return node;
  }

  newPost(prefix: string, author: User, body: string): Post {
    const createdAt = this.timestamp();
    const untouched = { updatedAt: createdAt, edits: [], reactions: [], minimizedReason: null };
    return { ...this.identity(prefix), author, body, createdAt, ...untouched };
  }

  /** Accounts come into being on first use. */
  user(login: string, type: User["type"] = login.endsWith("[bot]") ? "Bot" : "User"): User {
    const key = login.toLowerCase();
    const user = this.users.get(key) ?? { kind: "user", ...this.identity(type[0] ?? "U"), login, type, deleted: false };
    this.users.set(key, user);
    return this.register(user);
  }

  token(user: User): Token {
    const token = this.#tokens.get(user) ?? fullToken();
    this.#tokens.set(user, token);
    return token;
  }

  /** A person uses the website, where the limits of their token do not apply. */
  caller(login: string, byPerson: boolean): Caller {
    const user = this.user(login);
    return { user, token: byPerson ? fullToken() : this.token(user), byPerson };
  }

  /** Ignores case, and follows renames unless another repository has taken the name. */
  findRepo(name: string): Repo | undefined {
    return (
      this.repos.find((repo) => sameName(fullName(repo), name)) ??
      this.repos.find((repo) => repo.formerNames.some((former) => sameName(former, name)))
    );
  }

  repoUrl(repo: Repo): string {
    return `${this.origin}/${fullName(repo)}`;
  }

  issueUrl(issue: Issue): string {
    return `${this.repoUrl(issue.repo)}/${issue.pull ? "pull" : "issues"}/${issue.number}`;
  }
}

function fullToken(): Token {
  return { scopes: ["gist", "read:org", "repo", "workflow"], fineGrained: false, lacks: [], revoked: false };
}

export function toTimestamp(ms: number): string {
  return new Date(ms).toISOString().replace(/\.\d+Z$/, "Z");
}

export function fullName(repo: Repo): string {
  return `${repo.owner.login}/${repo.name}`;
}

export function sameName(one: string, other: string): boolean {
  return one.toLowerCase() === other.toLowerCase();
}

export function isPull(issue: Issue): issue is Pull {
  return issue.pull !== null;
}

export function issuesOf(repo: Repo): Issue[] {
  return repo.issues.filter((issue) => !issue.gone);
}

export function findIssue(repo: Repo, number: number): Issue | undefined {
  return issuesOf(repo).find((issue) => issue.number === number);
}

export function pullsOf(repo: Repo): Pull[] {
  return repo.issues.filter(isPull);
}

export function branchTip(repo: Repo, branch: string): string | undefined {
  return repo.refs.get(`refs/heads/${branch}`);
}
