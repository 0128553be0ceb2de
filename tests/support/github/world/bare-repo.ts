// Plumbing on a bare repository. Creating one, and writing objects and refs, start no process: hundreds of tests do it.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { deflateSync } from "node:zlib";

/** A string is an ordinary file, or an executable one if it starts with `#!`. */
export type FileContent = string | Buffer | { content: string | Buffer; mode: "100644" | "100755" | "120000" };
export type Files = Record<string, FileContent>;

export const GIT_ENV = {
  PATH: "/usr/local/bin:/usr/bin:/bin:/opt/homebrew/bin",
  LC_ALL: "C",
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_TERMINAL_PROMPT: "0",
};

// Refs stay loose, so that they can be read and written as files.
const CONFIG = `[core]
bare = true
fsync = none
[gc]
auto = 0
[receive]
autogc = false
hideRefs = refs/pull
[uploadpack]
allowAnySHA1InWant = true
allowFilter = true
`;

/** Local plumbing never needs the server, and blocking on it makes each API request atomic. */
export function tryGit(dir: string, args: string[], input?: Buffer): { ok: boolean; out: string; error: string } {
  const env = { ...GIT_ENV, GIT_DIR: dir };
  const result = spawnSync("git", args, {
    cwd: dir,
    env,
    input,
    encoding: "utf8",
    maxBuffer: 2 ** 29,
    timeout: 60_000,
  });
  if (result.error) throw result.error;
  return { ok: result.status === 0, out: result.stdout, error: result.stderr };
}

export function git(dir: string, args: string[], input?: Buffer): string {
  const { ok, out, error } = tryGit(dir, args, input);
  if (!ok) throw new Error(`git ${args.join(" ")} failed: ${error}`);
  return out;
}

/** A fork shares its parent's objects, as on GitHub. */
export function createBareRepo(dir: string, branch: string, parentDir?: string): void {
  mkdirSync(join(dir, "refs/heads"), { recursive: true });
  if (parentDir) symlinkSync(join(parentDir, "objects"), join(dir, "objects"));
  else mkdirSync(join(dir, "objects/info"), { recursive: true });
  writeFileSync(join(dir, "config"), CONFIG);
  writeHead(dir, branch);
}

export function writeHead(dir: string, branch: string): void {
  writeFileSync(join(dir, "HEAD"), `ref: refs/heads/${branch}\n`);
}

export function readRef(dir: string, ref: string): string | null {
  const path = join(dir, ref);
  return existsSync(path) && statSync(path).isFile() ? readFileSync(path, "utf8").trim() : null;
}

export function writeRef(dir: string, ref: string, sha: string | null): void {
  const path = join(dir, ref);
  mkdirSync(dirname(path), { recursive: true });
  if (sha) writeFileSync(path, `${sha}\n`);
  else rmSync(path, { force: true });
}

function writeObject(dir: string, type: string, content: Buffer): string {
  const object = Buffer.concat([Buffer.from(`${type} ${content.length}\0`), content]);
  const sha = createHash("sha1").update(object).digest("hex");
  const path = join(dir, "objects", sha.slice(0, 2), sha.slice(2));
  mkdirSync(dirname(path), { recursive: true });
  if (!existsSync(path)) writeFileSync(path, deflateSync(object));
  return sha;
}

export function blobOf(file: FileContent): { mode: string; content: Buffer } {
  if (typeof file === "string")
    return { mode: file.startsWith("#!") ? "100755" : "100644", content: Buffer.from(file) };
  return Buffer.isBuffer(file) ? { mode: "100644", content: file } : { ...file, content: Buffer.from(file.content) };
}

export function writeTree(dir: string, files: Files): string {
  const folders = new Map<string, Files>();
  const entries: { order: string; head: string; sha: string }[] = [];
  for (const [path, file] of Object.entries(files)) {
    const [name = "", ...rest] = path.split("/");
    if (rest.length > 0) {
      folders.set(name, Object.assign(folders.get(name) ?? {}, { [rest.join("/")]: file }));
    } else {
      const { mode, content } = blobOf(file);
      entries.push({ order: name, head: `${mode} ${name}\0`, sha: writeObject(dir, "blob", content) });
    }
  }
  for (const [name, inner] of folders) {
    entries.push({ order: `${name}/`, head: `40000 ${name}\0`, sha: writeTree(dir, inner) });
  }
  entries.sort((one, other) => Buffer.compare(Buffer.from(one.order), Buffer.from(other.order)));
  const parts = entries.flatMap(({ head, sha }) => [Buffer.from(head), Buffer.from(sha, "hex")]);
  return writeObject(dir, "tree", Buffer.concat(parts));
}

export function signature(login: string, ms: number): string {
  return `${login} <${login}@users.noreply.github.com> ${Math.floor(ms / 1000)} +0000`;
}

export function writeCommit(dir: string, tree: string, parents: string[], by: string, message: string): string {
  const head = [`tree ${tree}`, ...parents.map((sha) => `parent ${sha}`), `author ${by}`, `committer ${by}`];
  return writeObject(dir, "commit", Buffer.from(`${head.join("\n")}\n\n${message.trimEnd()}\n`));
}
