import { execFile } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { PERSON_AGENT } from "./exchange.ts";
import type { StandIn } from "./standin.ts";
import { blobOf, createBareRepo, type FileContent, GIT_ENV, git, signature } from "./world/bare-repo.ts";
import { findCommit } from "./world/history.ts";

/** Null deletes the file. */
export type Changes = Record<string, FileContent | null>;
export type PushOptions = {
  message?: string;
  /** The commit to build on, such as `main` or `ralph/1~1`. By default the branch, or if it is new the default branch. */
  from?: string;
  force?: boolean;
};

/** Makes one commit in a throw-away repository that borrows the server's objects, and pushes it over HTTP. */
export async function pushCommit(
  standIn: StandIn,
  login: string,
  { repo: name, branch, changes }: { repo: string; branch: string; changes: Changes },
  { message = `Change ${Object.keys(changes).join(", ") || "nothing"}`, from, force }: PushOptions,
): Promise<string> {
  const repo = standIn.repo(name);
  const parent = from ? findCommit(repo, from) : (findCommit(repo, `heads/${branch}`) ?? findCommit(repo, "HEAD"));
  if (from && !parent) throw new Error(`${name} has no commit ${from}`);
  const dir = mkdtempSync(join(standIn.world.dir, "person-"));
  try {
    createBareRepo(dir, "main");
    writeFileSync(join(dir, "objects/info/alternates"), join(repo.dir, "objects"));
    const stream = commitStream(signature(login, standIn.world.now()), message, parent, changes);
    const sha = git(dir, ["fast-import", "--quiet"], stream).trim();
    const credentials = Buffer.from(`x-access-token:token-${login}`).toString("base64");
    const push = ["push", standIn.cloneUrl(name), `${force ? "+" : ""}${sha}:refs/heads/${branch}`];
    await promisify(execFile)("git", ["-c", `http.extraHeader=Authorization: Basic ${credentials}`, ...push], {
      cwd: dir,
      env: { ...GIT_ENV, GIT_DIR: dir, GIT_HTTP_USER_AGENT: PERSON_AGENT },
      timeout: 60_000,
    });
    return sha;
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}

function commitStream(by: string, message: string, parent: string | undefined, changes: Changes): Buffer {
  const data = (content: Buffer) => [`data ${content.length}\n`, content, "\n"];
  const edits = Object.entries(changes).flatMap(([path, file]) => {
    if (file === null) return [`D ${JSON.stringify(path)}\n`];
    const { mode, content } = blobOf(file);
    return [`M ${mode} inline ${JSON.stringify(path)}\n`, ...data(content)];
  });
  const head = [`commit refs/heads/main\nmark :1\ncommitter ${by}\n`, ...data(Buffer.from(`${message}\n`))];
  const parts = [...head, parent ? `from ${parent}\n` : "", ...edits, "\nget-mark :1\n"];
  return Buffer.concat(parts.map((part) => Buffer.from(part)));
}
