import { lstatSync, rmSync, statSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { isWithin, traceRoute } from "../system/paths.ts";

/** What a confined process sees. Where paths nest, the deeper one decides. */
interface View {
  /** Folders that start empty and are thrown away, unless `read` or `write` names them. */
  scratch: string[];
  read: string[];
  write: string[];
  /** Unseen even inside a visible folder, and even if `read` or `write` names them. */
  hide: string[];
  caches: CacheMount[];
}

/** A cache that appears `at` a path. Writes go to `source`. With `overlay`, the files of `lower` show through. */
export interface CacheMount {
  at: string;
  source: string;
  overlay?: { lower: string; work: string };
}

type Mount =
  | { kind: "scratch" | "read" | "write" | "hide"; at: string }
  | { kind: "link"; at: string; source: string }
  | ({ kind: "cache" } & CacheMount);

/** bubblewrap's arguments for a view. Everything is mounted at its real path, and the links to it are made again. */
export function mountArguments(view: View): string[] {
  const placed: Mount[] = [];
  for (const mount of listMounts(view)) {
    const around = placed.findLast(({ at }) => isWithin(mount.at, at));
    if (!isNeeded(mount, around)) continue;
    if (around?.kind === "cache") {
      const path = relative(around.at, mount.at);
      removeLinksOnTheWay(around.source, path);
      if (around.overlay) removeLinksOnTheWay(around.overlay.lower, path);
    }
    placed.push(mount);
  }
  return placed.flatMap(argumentsFor);
}

/** Outermost first. At one path, the later kind wins. */
function listMounts(view: View): Mount[] {
  const mounts = new Map<string, Mount>();
  const add = (kind: "scratch" | "read" | "write" | "hide"): void => {
    for (const path of view[kind]) {
      const route = traceRoute(path) ?? (kind === "scratch" ? { real: path, links: [] } : null);
      if (!route) continue;
      mounts.set(route.real, { kind, at: route.real });
      if (kind !== "hide") for (const link of route.links) mounts.set(link.at, { kind: "link", ...link });
    }
  };
  add("scratch");
  for (const cache of view.caches) mounts.set(cache.at, { kind: "cache", ...cache });
  add("read");
  add("write");
  add("hide");
  const all = [...mounts.values()].sort((a, b) => a.at.length - b.at.length);
  // A cache gives way to what the owner has at its place: a link to elsewhere, or a folder they made visible.
  const covers = (other: Mount, cache: Mount): boolean =>
    isWithin(cache.at, other.at) &&
    ["link", "read", "write"].includes(other.kind) &&
    !isEmptiedBetween(other, cache, all);
  return all.filter((mount) => mount.kind !== "cache" || !all.some((other) => covers(other, mount)));
}

function isEmptiedBetween(outer: Mount, inner: Mount, all: Mount[]): boolean {
  return all.some(({ kind, at }) => kind === "scratch" && isWithin(inner.at, at) && isWithin(at, outer.at));
}

function isNeeded(mount: Mount, around: Mount | undefined): boolean {
  const showsHost = around?.kind === "read" || around?.kind === "write";
  if (mount.kind === "hide") return showsHost;
  if (mount.kind === "link") return !showsHost;
  return mount.kind !== "read" || around?.kind !== "read";
}

function argumentsFor(mount: Mount): string[] {
  switch (mount.kind) {
    case "scratch":
      return ["--tmpfs", mount.at];
    case "read":
      return ["--ro-bind", mount.at, mount.at];
    case "write":
      return [isWithin(mount.at, "/dev") ? "--dev-bind" : "--bind", mount.at, mount.at];
    case "cache":
      return mount.overlay
        ? ["--overlay-src", mount.overlay.lower, "--overlay", mount.source, mount.overlay.work, mount.at]
        : ["--bind", mount.source, mount.at];
    case "link":
      return ["--symlink", mount.source, mount.at];
    case "hide":
      return statSync(mount.at).isDirectory() ? ["--tmpfs", mount.at] : ["--ro-bind", "/dev/null", mount.at];
  }
}

/** bubblewrap would follow a link that an earlier job left in the cache, and mount somewhere else. */
function removeLinksOnTheWay(root: string, path: string): void {
  if (dirname(path) !== ".") removeLinksOnTheWay(root, dirname(path));
  const stats = lstatSync(join(root, path), { throwIfNoEntry: false });
  if (stats && !stats.isDirectory()) rmSync(join(root, path));
}
