import { mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { StandIn } from "./standin.ts";
import { requireRole, requireUnarchived } from "./world/access.ts";
import { blobOf, createBareRepo, type FileContent, git, readRef, signature, writeCommit } from "./world/bare-repo.ts";
import { findCommit, isAncestor, listCommits } from "./world/history.ts";
import { moveRef } from "./world/refs.ts";

/** Null deletes the file. */
export type Changes = Record<string, FileContent | { submodule: string } | null>;
export type PushOptions = {
  message?: string;
  /**
   * The commit to build on, such as `main` or `ralph/1~1`. By default the branch, or if it is new the default branch.
   * Null starts a new history, which has only the files given.
   */
  from?: string | null;
  force?: boolean;
};

/** Git as one person uses it. Each deed returns the id of what it pushed. No branch rule applies to a person's push. */
export function gitDeeds(standIn: StandIn, login: string) {
  const by = () => signature(login, standIn.world.now());

  function commitOf(repo: string, ref: string): string {
    const sha = findCommit(standIn.repo(repo), ref);
    if (!sha) throw new Error(`${repo} has no commit ${ref}`);
    return sha;
  }

  /** `make` works in a throw-away repository that shares the server's objects, so only the ref is left to move. */
  async function push(name: string, ref: string, force: boolean, make: (dir: string) => string): Promise<string> {
    const { world } = standIn;
    const [repo, caller] = [standIn.repo(name), world.caller(login, true)];
    world.later.beforeRequest(false);
    requireRole(repo, caller.user, "write");
    requireUnarchived(repo);
    const dir = mkdtempSync(join(world.dir, "person-"));
    try {
      createBareRepo(dir, "main", repo.dir);
      const [from, to] = [readRef(repo.dir, ref), make(dir).trim()];
      if (from && !force && !isAncestor(repo, from, to)) throw new Error(`${ref} rejected: it is no fast-forward`);
      moveRef(world, repo, caller, { ref, to, via: "push" });
      return to;
    } finally {
      rmSync(dir, { recursive: true, force: true });
    }
  }

  return {
    /** One commit. */
    async pushes(repo: string, branch: string, changes: Changes, options: PushOptions = {}): Promise<string> {
      const { message = `Change ${Object.keys(changes).join(", ") || "nothing"}`, from, force = false } = options;
      const tip = () => findCommit(standIn.repo(repo), `heads/${branch}`) ?? findCommit(standIn.repo(repo), "HEAD");
      const parent = from === null ? undefined : from ? commitOf(repo, from) : tip();
      const stream = commitStream(by(), message, parent, changes);
      return push(repo, `refs/heads/${branch}`, force, (dir) => git(dir, ["fast-import", "--quiet"], stream));
    },
    /** Force-pushes the branch without one commit. The later ones are made anew, and merges become plain commits. */
    dropsCommit: (repo: string, branch: string, commit: string) =>
      push(repo, `refs/heads/${branch}`, true, (dir) => {
        const range = `${commitOf(repo, commit)}..${commitOf(repo, `heads/${branch}`)}`;
        let tip = commitOf(repo, `${commit}~1`);
        git(dir, ["read-tree", tip]);
        for (const { sha, message } of listCommits(standIn.repo(repo), ["--first-parent", "--reverse", range])) {
          const patch = git(dir, ["diff", "--binary", `${sha}~1`, sha]);
          if (patch) git(dir, ["apply", "--cached"], Buffer.from(patch));
          tip = writeCommit(dir, git(dir, ["write-tree"]).trim(), [tip], by(), message);
        }
        return tip;
      }),
    /** With a `message`, the tag is annotated. A tag that exists is moved. */
    pushesTag: (repo: string, tag: string, { at = "HEAD", message }: { at?: string; message?: string } = {}) =>
      push(repo, `refs/tags/${tag}`, true, (dir) => {
        const sha = commitOf(repo, at);
        const object = `object ${sha}\ntype commit\ntag ${tag}\ntagger ${by()}\n\n${message}\n`;
        return message ? git(dir, ["mktag"], Buffer.from(object)) : sha;
      }),
  };
}

function commitStream(by: string, message: string, parent: string | undefined, changes: Changes): Buffer {
  const data = (content: Buffer) => [`data ${content.length}\n`, content, "\n"];
  const edits = Object.entries(changes).flatMap(([path, file]) => {
    if (file === null) return [`D ${JSON.stringify(path)}\n`];
    if (typeof file === "object" && "submodule" in file)
      return [`M 160000 ${file.submodule} ${JSON.stringify(path)}\n`];
    const { mode, content } = blobOf(file);
    return [`M ${mode} inline ${JSON.stringify(path)}\n`, ...data(content)];
  });
  const head = [`commit refs/heads/main\nmark :1\ncommitter ${by}\n`, ...data(Buffer.from(`${message}\n`))];
  const parts = [...head, parent ? `from ${parent}\n` : "", ...edits, "\nget-mark :1\n"];
  return Buffer.concat(parts.map((part) => Buffer.from(part)));
}
