import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, normalize } from "node:path";
import { expect, test } from "vitest";

// Imports point down this table. Biome rejects cycles between files.
const LAYERS = [
  ["cli"],
  ["setup", "status"],
  ["loop"],
  ["night"],
  ["morning"],
  ["usage", "workspace"],
  ["github", "claude", "git", "store", "notify"],
  ["config", "markdown", "process"],
];

const src = join(import.meta.dirname, "../src");
const files = readdirSync(src, { recursive: true, encoding: "utf8" })
  .filter((path) => /\.tsx?$/.test(path))
  .map((path) => {
    const text = readFileSync(join(src, path), "utf8");
    const imports = [...text.matchAll(/^import (type )?[^;]*?from "([^"]+)"|import\("([^"]+)"\)/gms)].map((match) => {
      const name = match[2] ?? match[3];
      return {
        target: name.startsWith(".") ? normalize(join(dirname(path), name)) : name,
        typeOnly: Boolean(match[1]),
      };
    });
    return { path, text, imports };
  });
const folderOf = (path) => path.split("/")[0];
const layerOf = (path) => LAYERS.findIndex((layer) => layer.includes(folderOf(path)));
const pathsWhere = (predicate) => files.filter(predicate).map(({ path }) => path);
const edges = files.flatMap(({ path, imports }) =>
  imports.filter(({ target }) => /\.tsx?$/.test(target)).map(({ target }) => [path, target]),
);

test("every file is in a folder of the table", () => {
  expect(pathsWhere(({ path }) => layerOf(path) < 0)).toEqual([]);
});

test("imports point down the table", () => {
  expect(edges.length).toBeGreaterThan(0);
  expect(edges.filter(([from, to]) => layerOf(to) < layerOf(from))).toEqual([]);
});

test("no folder depends on itself through another", () => {
  const reach = (folder, seen = new Set()) => {
    for (const [from, to] of edges.map((edge) => edge.map(folderOf))) {
      if (from === folder && to !== from && !seen.has(to)) reach(to, seen.add(to));
    }
    return seen;
  };
  expect(LAYERS.flat().filter((folder) => reach(folder).has(folder))).toEqual([]);
});

test("only cli/ reads the environment and the arguments", () => {
  expect(pathsWhere(({ path, text }) => folderOf(path) !== "cli" && /process\.(env|argv)\b/.test(text))).toEqual([]);
});

test("plan, parse and render files have no I/O and no clock", () => {
  const effects = /^(node:(fs|child_process|http|net|os|timers)|execa|simple-git|@octokit\/|store\/)/;
  const impure = ({ text, imports }) =>
    /Date\.now\(|new Date\(\)|Math\.random\(|\bawait\b/.test(text) ||
    imports.some(({ target, typeOnly }) => !typeOnly && effects.test(target));
  expect(pathsWhere((file) => /(^|\/)(plan|parse|render)[-.][^/]*$/.test(file.path) && impure(file))).toEqual([]);
});
