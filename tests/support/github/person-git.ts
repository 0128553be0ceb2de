import { execFile } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { PERSON_AGENT } from "./exchange.ts";
import type { StandIn } from "./standin.ts";
import { blobOf, createBareRepo, type FileContent, GIT_ENV, git, signature, writeCommit } from "./world/bare-repo.ts";
import { findCommit, listCommits } from "./world/history.ts";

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

/** Git as one person uses it. Each deed pushes over HTTP, and returns the id of what it pushed. */
export function gitDeeds(standIn: StandIn, login: string) {
  const by = () => signature(login, standIn.world.now());

  function commitOf(repo: string, ref: string): string {
    const sha = findCommit(standIn.repo(repo), ref);
    if (!sha) throw new Error(`${repo} has no commit ${ref}`);
    return sha;
  }

  /** `make` works in a throw-away repository that borrows the server's objects. */
  async function push(repo: string, ref: string, force: boolean, make: (dir: string) => string): Promise<string> {
    const dir = mkdtempSync(join(standIn.world.dir, "person-"));
    try {
      createBareRepo(dir, "main");
      writeFileSync(join(dir, "objects/info/alternates"), join(standIn.repo(repo).dir, "objects"));
      const sha = make(dir).trim();
      const credentials = Buffer.from(`x-access-token:token-${login}`).toString("base64");
      const args = ["push", standIn.cloneUrl(repo), `${force ? "+" : ""}${sha}:${ref}`];
      await promisify(execFile)("git", ["-c", `http.extraHeader=Authorization: Basic ${credentials}`, ...args], {
        cwd: dir,
        env: { ...GIT_ENV, GIT_DIR: dir, GIT_HTTP_USER_AGENT: PERSON_AGENT },
        timeout: 60_000,
      });
      return sha;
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
