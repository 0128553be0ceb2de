import { createHash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { posix } from "node:path";
import type { Identity } from "../git/installation.ts";
import { splitLines } from "../git/run-git.ts";
import { listPrivateKeys, type Secrets } from "../system/secrets.ts";
import { decodeText } from "../text/encoding.ts";
import { oneLine } from "../text/plain-text.ts";
import { addedItems, isLfsPointer, listConflictMarkers, parseSecretValues } from "./file-contents.ts";
import { listLfsChanges } from "./lfs.ts";
import { commitTree } from "./merge.ts";
import { type Mirror, NOT_ON_REMOTE } from "./mirror.ts";
import { type AskRemote, type BadPointer, listBadPointers } from "./submodule-pointers.ts";
import { listEntries } from "./trees.ts";
import { type FileVersion, listUnpushed, readObjects, type StoredObject, type Unpushed } from "./unpushed.ts";

type ContentKind = "token" | "private-key" | "copy-file" | "conflict-markers" | "huge-file" | "lfs-pointer";
type PathKind = "lfs-file" | "lfs-dropped" | BadPointer["kind"];

export interface Finding {
  kind: ContentKind | PathKind;
  /** Null for a commit message. Free of known secrets. */
  path: string | null;
  commit: string;
  /** Whether the files of `head` still have it. If no finding does, `squashUnpushed` clears them all. */
  inTip: boolean;
}

/** What one object holds that must not leave, as values that can be compared between versions of a file. */
type Hits = Partial<Record<Finding["kind"], string[]>>;

const MEGABYTE = 1024 * 1024;
/** GitHub warns from here on. */
const HUGE_BYTES = 50 * MEGABYTE;
/** Anything shorter, such as an empty file, equals a copy file by chance. */
const SHORTEST_COPY_BYTES = 16;

const WORDING: Record<ContentKind, string> = {
  token: "a token or password that ralph knows",
  "private-key": "a private key",
  "copy-file": 'one of the config\'s "copy" files, which must never be committed',
  "conflict-markers": "conflict markers",
  "huge-file": `more than ${HUGE_BYTES / MEGABYTE} MB`,
  "lfs-pointer": "a Git LFS pointer, whose content ralph cannot upload",
};

/** What is wrong with a path, after its name. */
const PATH_WORDING: Record<PathKind, string> = {
  "lfs-file": "is new or changed under a Git LFS rule, and ralph cannot upload to LFS",
  "lfs-dropped": "is a Git LFS pointer that no LFS rule covers any more, so its content would be lost",
  "submodule-unknown":
    "is a submodule that points to a commit which its remote does not have, and ralph cannot push there",
  "submodule-unreachable": "is a submodule whose commit ralph cannot fetch: it needs a full, public URL in .gitmodules",
  "submodule-reverted": "is a submodule that the merged branch changed, and this work undoes that change",
};

interface Outgoing {
  head: string;
  secrets: Secrets;
  copy: Record<string, string>;
  /** How to ask a submodule's remote. Without it, no new pointer is known to be good. */
  askRemote?: AskRemote;
}

/** Looks through every commit of `head` that the remote lacks. A commit is blamed only for what it added. */
export async function checkOutgoing(mirror: Mirror, outgoing: Outgoing): Promise<Finding[]> {
  const { head, secrets, askRemote = async () => "unreachable" } = outgoing;
  const unpushed = await listUnpushed(mirror, head);
  if (unpushed.commits.length === 0) return [];
  const [inContents, inLfs, inPointers] = await Promise.all([
    checkContents(mirror, unpushed, outgoing),
    listLfsChanges(mirror, head, unpushed.pushed),
    listBadPointers(mirror, head, unpushed, askRemote),
  ]);
  const inPaths = [...inLfs.map((change) => ({ ...change, inTip: true })), ...inPointers].map((found): Finding => {
    const commit = unpushed.versions.findLast(({ path }) => path === found.path)?.commit ?? head;
    return { commit, ...found, path: secrets.redact(found.path) };
  });
  const isSaidTwice = ({ kind, path }: Finding): boolean =>
    kind === "lfs-pointer" && inPaths.some((other) => other.path === path);
  return [...inContents.filter((finding) => !isSaidTwice(finding)), ...inPaths];
}

async function checkContents(
  mirror: Mirror,
  { commits, versions }: Unpushed,
  { head, secrets, copy }: Outgoing,
): Promise<Finding[]> {
  const copies = new Set(readSources(Object.values(copy)).map((bytes) => digest(bytes.toString("latin1"))));
  const targets = new Set(Object.keys(copy).map((path) => posix.normalize(path)));
  const scan = (ids: string[]): Promise<Map<string, Hits>> =>
    readObjects(mirror, ids, HUGE_BYTES, (object) => findHits(object, secrets, copies));
  const hits = await scan([...commits, ...versions.map(({ blob }) => blob)]);

  const inMessages = commits.flatMap((commit) =>
    kindsIn(hits.get(commit))
      .filter((kind) => kind !== "conflict-markers")
      .map((kind): Finding => ({ kind, path: null, commit, inTip: false })),
  );
  const kindsOfPath = ({ path }: FileVersion): Finding["kind"][] => [
    ...(targets.has(path) ? (["copy-file"] as const) : []),
    ...(secrets.foundIn(path) ? (["token"] as const) : []),
  ];
  const suspects = versions.filter((version) => kindsIn(hits.get(version.blob)).length + kindsOfPath(version).length);
  if (suspects.length === 0) return inMessages;

  const tip = await listBlobs(mirror, head);
  const related = await scan(suspects.flatMap(({ path, before }) => [...before, tip.get(path) ?? []].flat()));
  const inFiles = suspects.flatMap((version) => {
    const earlier = version.before.map((blob) => related.get(blob) ?? {});
    const atTip = related.get(tip.get(version.path) ?? "") ?? {};
    const found = addedHits(hits.get(version.blob) ?? {}, earlier, atTip);
    for (const kind of kindsOfPath(version)) found.set(kind, stillDiffers(version, tip));
    const path = secrets.redact(version.path);
    return [...found].map(([kind, inTip]): Finding => ({ kind, path, commit: version.commit, inTip }));
  });
  return [...inMessages, ...inFiles, ...movedInTip(inFiles, suspects, hits, tip, secrets)];
}

/** One sentence of plain text, which never quotes what was found. */
export function describeFinding({ kind, path, commit, inTip }: Finding): string {
  const where = `commit ${commit.slice(0, 7)}`;
  if (path === null) return `The message of ${where} holds ${WORDING[kind as ContentKind]}.`;
  const verb = kind === "copy-file" || kind === "lfs-pointer" ? "is" : "holds";
  const what = kind in WORDING ? `${verb} ${WORDING[kind as ContentKind]}` : PATH_WORDING[kind as PathKind];
  return `${oneLine(path)} ${what} (${where}${inTip ? "" : "; gone since, but still in the history"}).`;
}

/** Rebuilds what the remote lacks as one commit with the same files, on the pushed commits that it stood on, and on those to `keep`. */
export async function squashUnpushed(
  mirror: Mirror,
  { head, message, identity, keep = [] }: { head: string; message: string; identity: Identity; keep?: string[] },
): Promise<string> {
  const list = async (...args: string[]): Promise<string[]> => splitLines((await mirror.git(args)).stdout);
  const range = await list("rev-list", "--boundary", head, ...NOT_ON_REMOTE, ...keep, "--");
  if (range.length === 0) return head;
  const pushed = range.filter((line) => line.startsWith("-")).map((line) => line.slice(1));
  const tips = pushed.length > 1 ? await list("merge-base", "--independent", ...pushed) : pushed;
  // The branch's own tip stays the first parent, and a merged base the second.
  const ownLine = await list("rev-list", "--first-parent", "--parents", head, ...NOT_ON_REMOTE, ...keep, "--");
  const first = ownLine.at(-1)?.split(" ")[1];
  const parents = [...tips.filter((sha) => sha === first), ...tips.filter((sha) => sha !== first)];
  return commitTree(mirror, { tree: head, parents, message, identity });
}

/** The secret-looking values in `copy` files, or in a list of files such as `setup_read`. */
export function copySecrets(copy: Record<string, string> | string[], notSecret: readonly string[] = []): string[] {
  const small = readSources(Object.values(copy)).filter((bytes) => bytes.length <= MEGABYTE);
  return [...new Set(small.flatMap((bytes) => parseSecretValues(decodeText(bytes), notSecret)))];
}

function findHits({ id, bytes }: StoredObject, secrets: Secrets, copies: Set<string>): Hits {
  if (bytes === null) return { "huge-file": [id] };
  const text = bytes.toString("latin1");
  return {
    // Not `includes(value, 0, "utf16le")`, which can loop for ever on Node 20.
    token: secrets.list().filter((value) => bytes.includes(value) || bytes.includes(Buffer.from(value, "utf16le"))),
    "private-key": listPrivateKeys(text),
    "copy-file": copies.size > 0 && text.length >= SHORTEST_COPY_BYTES && copies.has(digest(text)) ? [id] : [],
    "conflict-markers": listConflictMarkers(text),
    "lfs-pointer": isLfsPointer(text) ? [id] : [],
  };
}

/** The kinds that a version has more of than its parents had, each with whether the tip still does. */
function addedHits(now: Hits, earlier: Hits[], atTip: Hits): Map<Finding["kind"], boolean> {
  return new Map(
    kindsIn(now).flatMap((kind) => {
      const before = earlier.flatMap((hits) => hits[kind] ?? []);
      const added = (hits: Hits): boolean => addedItems(hits[kind] ?? [], before).length > 0;
      return added(now) ? [[kind, added(atTip)] as const] : [];
    }),
  );
}

/** A rename adds nothing and so is not blamed, but it does carry an earlier finding into the tip. */
function movedInTip(
  findings: Finding[],
  suspects: FileVersion[],
  hits: Map<string, Hits>,
  tip: Map<string, string>,
  secrets: Secrets,
): Finding[] {
  const blamed = (version: FileVersion, kind: Finding["kind"]): boolean =>
    findings.some((found) => found.kind === kind && found.path === version.path);
  return suspects
    .filter(({ path, blob }) => tip.get(path) === blob)
    .flatMap((version) =>
      kindsIn(hits.get(version.blob))
        .filter((kind) => !blamed(version, kind))
        .filter((kind) => {
          const values = hits.get(version.blob)?.[kind] ?? [];
          const shares = (other: FileVersion): boolean => values.some((v) => hits.get(other.blob)?.[kind]?.includes(v));
          return suspects.some((other) => blamed(other, kind) && shares(other));
        })
        .map((kind) => ({ kind, path: secrets.redact(version.path), commit: version.commit, inTip: true })),
    );
}

function stillDiffers({ path, blob, before }: FileVersion, tip: Map<string, string>): boolean {
  const now = tip.get(path);
  return now !== undefined && (now === blob || !before.includes(now));
}

function kindsIn(hits: Hits = {}): Finding["kind"][] {
  return (Object.keys(hits) as Finding["kind"][]).filter((kind) => hits[kind]?.length);
}

async function listBlobs(mirror: Mirror, head: string): Promise<Map<string, string>> {
  return new Map((await listEntries(mirror, head)).map(({ path, id }) => [path, id]));
}

/** A source that is missing is reported when it is copied, not here. */
function readSources(files: string[]): Buffer[] {
  return files.flatMap((file) => {
    try {
      const stats = statSync(file);
      return stats.isFile() && stats.size <= HUGE_BYTES ? [readFileSync(file)] : [];
    } catch {
      return [];
    }
  });
}

function digest(text: string): string {
  return createHash("sha256").update(text.replaceAll("\r\n", "\n").trim()).digest("hex");
}
