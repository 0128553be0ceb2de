import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, normalize } from "node:path";
import { expect, test } from "vitest";

// Imports point down this table. dependency-cruiser cannot check that: it needs Node 22, and TypeScript's old compiler.
const LAYERS = [
  ["cli"],
  ["setup", "status", "loop"],
  ["run"],
  ["report"],
  ["job"],
  ["observe"],
  ["plan"],
  ["posts"],
  ["usage", "workspace"],
  ["store"],
  ["model"],
  ["evidence"],
  ["agent", "sandbox"],
  ["github", "git", "notify"],
  ["config", "system", "text"],
];

const root = join(import.meta.dirname, "..");
const listFiles = (folder) =>
  readdirSync(join(root, folder), { recursive: true, encoding: "utf8" }).filter((path) => /\.(tsx?|m?js)$/.test(path));
const files = listFiles("src").map((path) => {
  const text = readFileSync(join(root, "src", path), "utf8");
  const imports = [...text.matchAll(/^import (type )?(?:[^;]*?from )?"([^"]+)"|import\("([^"]+)"\)/gms)].map(
    (match) => {
      const name = match[2] ?? match[3];
      return {
        target: name.startsWith(".") ? normalize(join(dirname(path), name)) : name,
        typeOnly: Boolean(match[1]),
      };
    },
  );
  return { path, text, imports };
});
const folderOf = (path) => path.split("/")[0];
const layerOf = (path) => LAYERS.findIndex((layer) => layer.includes(folderOf(path)));
const pathsWhere = (predicate) => files.filter(predicate).map(({ path }) => path);
const importersOf = (pattern) => pathsWhere(({ imports }) => imports.some(({ target }) => pattern.test(target)));
/** Imports of types count too. */
const edges = files.flatMap(({ path, imports }) =>
  imports.filter(({ target }) => /\.tsx?$/.test(target)).map(({ target }) => [path, target]),
);

/** The links that lie on a cycle, once each file is replaced by `nodeOf` it. */
function linksInCycles(nodeOf) {
  const next = new Map();
  for (const [from, to] of edges.map((edge) => edge.map(nodeOf)))
    if (from !== to) next.set(from, (next.get(from) ?? new Set()).add(to));
  const reaches = (start, goal) => {
    const seen = new Set([start]);
    for (const node of seen) for (const other of next.get(node) ?? []) seen.add(other);
    return seen.has(goal);
  };
  return [...next].flatMap(([from, all]) => [...all].filter((to) => reaches(to, from)).map((to) => `${from} → ${to}`));
}

test("every file is in a folder of the table", () => {
  expect(pathsWhere(({ path }) => layerOf(path) < 0)).toEqual([]);
});

test("imports point down the table", () => {
  expect(edges.length).toBeGreaterThan(0);
  expect(edges.filter(([from, to]) => layerOf(to) < layerOf(from))).toEqual([]);
});

test.each([
  ["files", (path) => path],
  ...[1, 2, 3, 4].map((depth) => [`folders at depth ${depth}`, (path) => dirname(path).split("/", depth).join("/")]),
  ["folders, a parent and its child included", dirname],
])("there is no cycle between %s", (_, nodeOf) => {
  expect(linksInCycles(nodeOf)).toEqual([]);
});

test("tests/ mirrors src/", () => {
  const folders = new Set([
    ...files.flatMap(({ path }) => [dirname(path), folderOf(path)]),
    ".",
    "stories",
    "simulation",
    "bench",
  ]);
  expect(listFiles("tests").filter((path) => folderOf(path) !== "support" && !folders.has(dirname(path)))).toEqual([]);
});

test("only agent/ knows Claude Code", () => {
  expect(importersOf(/^agent\/claude\//).filter((path) => folderOf(path) !== "agent")).toEqual([]);
});

test("processes start, and requests leave, in one place", () => {
  expect(importersOf(/^(execa|node:child_process)$/)).toEqual(["system/process-tree.ts", "system/run-program.ts"]);
  // The sandbox's proxy passes on the requests of others, and the config only asks whether a name is an address.
  const senders = importersOf(/^node:(https?|net|tls)$/).filter((path) => !path.startsWith("sandbox/network/"));
  expect(senders).toEqual(["config/hosts.ts"]);
});

test("only cli/ reads the environment and the arguments", () => {
  expect(pathsWhere(({ path, text }) => folderOf(path) !== "cli" && /process\.(env|argv)\b/.test(text))).toEqual([]);
});

test("plan, parse and render files, and the model, have no I/O and no clock", () => {
  const effects = /^(node:(fs|http|net|os|timers)|simple-git|undici|@octokit\/|store\/|system\/run-program)/;
  const impure = ({ text, imports }) =>
    /Date\.now\(|new Date\(\)|Math\.random\(|\bawait\b/.test(text) ||
    imports.some(({ target, typeOnly }) => !typeOnly && effects.test(target));
  const isPure = (path) => /(^|\/)(plan|parse|render)[-.][^/]*$|^(model|plan|posts)\//.test(path);
  expect(pathsWhere((file) => isPure(file.path) && impure(file))).toEqual([]);
});

test("every export is used by another file", () => {
  const words = files.map(({ path, text }) => ({ path, words: new Set(text.match(/\w+/g)) }));
  const tested = listFiles("tests").map((path) => readFileSync(join(root, "tests", path), "utf8"));
  const importedByTests = new Set(
    tested
      .flatMap((text) => text.match(/^import [^;]*;/gms) ?? [])
      .join()
      .match(/\w+/g),
  );
  const unused = files.flatMap(({ path, text }) =>
    [...text.matchAll(/^export (?:async )?\w+\*? (\w+)/gm)]
      .filter(([, name]) => !importedByTests.has(name) && !words.some((it) => it.path !== path && it.words.has(name)))
      .map(([, name]) => `${path}: ${name}`),
  );
  expect(unused).toEqual([]);
});
