import { mkdirSync } from "node:fs";
import { OBJECT_FORMAT } from "../git/environment.ts";
import { isTransient } from "../git/remote.ts";
import { type Git, gitFailed, splitNul } from "../git/run-git.ts";
import { mergeBase } from "./history.ts";
import type { Mirror } from "./mirror.ts";
import type { WorkspaceOptions } from "./record.ts";
import { scratchGit } from "./repository.ts";
import { listDifferences, listEntries, POINTER_MODE } from "./trees.ts";
import type { Unpushed } from "./unpushed.ts";
import { removeFolder } from "./untrusted-files.ts";

export interface BadPointer {
  kind: "submodule-unknown" | "submodule-unreachable" | "submodule-reverted";
  path: string;
  inTip: boolean;
}

type Answer = "has" | "lacks" | "unreachable";
/** Whether the repository at `url` has a commit. It throws during an outage, which is no answer. */
export type AskRemote = (url: string, sha: string) => Promise<Answer>;

/** The submodule pointers in unpushed commits that nobody else could check out, or that undo a merge. */
export async function listBadPointers(
  mirror: Mirror,
  head: string,
  unpushed: Unpushed,
  ask: AskRemote,
): Promise<BadPointer[]> {
  const changes = await Promise.all(unpushed.pushed.map((sha) => listDifferences(mirror.git, sha, head)));
  const matters = changes
    .flat()
    .some(({ from, to }) => from.mode === POINTER_MODE || to.mode === POINTER_MODE || to.path === ".gitmodules");
  if (!matters && !unpushed.versions.some(({ pointer }) => pointer)) return [];
  return [...(await listUnfetchable(mirror, head, unpushed, ask)), ...(await listReverted(mirror, head, unpushed))];
}

async function listUnfetchable(
  mirror: Mirror,
  head: string,
  { pushed, versions }: Unpushed,
  ask: AskRemote,
): Promise<BadPointer[]> {
  const keyOf = ({ path, id, url }: Submodule): string => `${path}\0${id}\0${url}`;
  const seen = new Set((await Promise.all(pushed.map((sha) => readSubmodules(mirror, sha)))).flat().map(keyOf));
  const earlier = new Set(versions.filter(({ pointer }) => pointer).map(({ commit }) => commit));
  const bad: BadPointer[] = [];
  for (const commit of [head, ...earlier]) {
    for (const submodule of await readSubmodules(mirror, commit)) {
      if (seen.has(keyOf(submodule))) continue;
      seen.add(keyOf(submodule));
      const { path, id, url } = submodule;
      const answer = url ? await ask(url, id) : "unreachable";
      const kind = answer === "lacks" ? "submodule-unknown" : "submodule-unreachable";
      if (answer !== "has") bad.push({ kind, path, inTip: commit === head });
    }
  }
  return bad;
}

/** Where one side of a merge changed a pointer, the other did not, and the tip has the old one again. */
async function listReverted(mirror: Mirror, head: string, { pushed, versions }: Unpushed): Promise<BadPointer[]> {
  const read = async (sha: string): Promise<Map<string, string>> =>
    new Map((await readSubmodules(mirror, sha)).map(({ path, id }) => [path, id]));
  // A commit that does nothing but set a pointer is meant, as when a reviewer asks to keep the old version.
  const isMeant = (path: string): boolean => {
    const last = versions.findLast((version) => version.path === path);
    const itsFiles = versions.filter(({ commit }) => commit === last?.commit);
    return itsFiles.length > 0 && itsFiles.every(({ pointer }) => pointer);
  };
  const tip = await read(head);
  const reverted = new Set<string>();
  for (const [index, one] of pushed.entries()) {
    for (const other of pushed.slice(index + 1)) {
      const fork = await mergeBase(mirror, one, other);
      if (!fork) continue;
      const [old, ...sides] = await Promise.all([read(fork), read(one), read(other)]);
      for (const path of [old, ...sides].flatMap((pointers) => [...pointers.keys()])) {
        const movers = sides.filter((side) => side.get(path) !== old.get(path));
        if (movers.length === 1 && tip.get(path) === old.get(path) && !isMeant(path)) reverted.add(path);
      }
    }
  }
  return [...reverted].map((path) => ({ kind: "submodule-reverted", path, inTip: true }));
}

interface Submodule {
  path: string;
  id: string;
  url: string | undefined;
}

async function readSubmodules(mirror: Mirror, sha: string): Promise<Submodule[]> {
  const pointers = (await listEntries(mirror, sha)).filter(({ mode }) => mode === POINTER_MODE);
  if (pointers.length === 0) return [];
  const args = ["config", "--no-includes", "--blob", `${sha}:.gitmodules`, "-z", "--list"];
  const entries = splitNul((await mirror.git(args, { accept: [1, 128] })).stdout).map((entry) => entry.split("\n"));
  const settings = new Map(entries.map(([key = "", value]) => [key, value]));
  return pointers.map(({ path, id }) => {
    const [key] = [...settings].find(([name, value]) => name.endsWith(".path") && value === path) ?? [];
    return { path, id, url: key && settings.get(key.replace(/path$/, "url")) };
  });
}

/** The agent may have written the URL, so it is fetched as a workspace would: confined, with no credential, into `dir`. */
export function askInSandbox(options: WorkspaceOptions): AskRemote {
  return async (url, sha) => {
    await removeFolder(options.dir);
    mkdirSync(options.dir, { recursive: true, mode: 0o700 });
    try {
      return await fetchCommit(scratchGit(options), url, sha);
    } finally {
      await removeFolder(options.dir);
    }
  };
}

async function fetchCommit(git: Git, url: string, sha: string): Promise<Answer> {
  await git(["init", "--quiet", "--bare", "--template=", OBJECT_FORMAT]);
  const fetch = async (flags: string[], ...refs: string[]): Promise<string | null> => {
    // The variable allows only the protocols that git allows a submodule.
    const options = { accept: [1, 128], env: { GIT_PROTOCOL_FROM_USER: "0" } };
    const { exitCode, stderr } = await git(["fetch", "--quiet", "--no-tags", ...flags, "--", url, ...refs], options);
    if (exitCode === 0) return null;
    if (isTransient(stderr) && !stderr.includes("not our ref"))
      throw gitFailed("Asking a submodule's remote", stderr, "");
    return stderr;
  };
  const refusal = await fetch(["--depth=1"], sha);
  if (refusal?.includes("not our ref")) return "lacks";
  // Not every server hands out a commit by its id.
  if (refusal !== null && (await fetch([], "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")) !== null)
    return "unreachable";
  return (await git(["cat-file", "-e", `${sha}^{commit}`], { accept: [1, 128] })).exitCode === 0 ? "has" : "lacks";
}
