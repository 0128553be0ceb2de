#!/usr/bin/env node
// The `ralph` command. It runs a bundle of src/, and makes one first if none matches the source.
// There is no build script because `npm install -g git+URL` fails for a package that has one.
import { existsSync, readdirSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, isAbsolute, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

const root = dirname(dirname(fileURLToPath(import.meta.url)));

/** FNV-1a, twice over with different seeds. Loading node:crypto would cost more than the whole check. */
function hash(text) {
  let [low, high] = [0x811c9dc5, 0x01000193];
  for (let index = 0; index < text.length; index++) {
    low = Math.imul(low ^ text.charCodeAt(index), 0x01000193);
    high = Math.imul(high ^ text.charCodeAt(index), 0x5bd1e995);
  }
  return (low >>> 0).toString(36) + (high >>> 0).toString(36);
}

/** npm gives every packed file the same mtime, so the change time is what tells two installs apart. */
function stamp(path) {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return `${stats?.size}:${stats?.ctimeMs}`;
  return readdirSync(path).reduce((all, name) => `${all}/${name}:${stamp(`${path}/${name}`)}`, "");
}

const [major, minor] = process.versions.node.split(".").map(Number);
if (major < 20 || (major === 20 && minor < 20)) {
  console.error(`ralph: this is Node ${process.versions.node}.\nInstall Node 20.20 or later.`);
  process.exit(2);
}

const { XDG_CACHE_HOME = "" } = process.env;
const cache = isAbsolute(XDG_CACHE_HOME) ? XDG_CACHE_HOME : join(homedir(), ".cache");
const inputs = ["src", "bin", "package.json", "package-lock.json"].map((name) => stamp(join(root, name)));
let bundle = join(cache, "ralph", "bundles", hash(root), hash(inputs.join()));
if (!existsSync(join(bundle, "main.mjs"))) bundle = await (await import("./bundle.js")).makeBundle(root, bundle);
await import(pathToFileURL(join(bundle, "main.mjs")).href);
