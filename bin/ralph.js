#!/usr/bin/env node
// The `ralph` command. It runs a bundle of src/, and makes one first if none matches the source.
// There is no build script because `npm install -g git+URL` fails for a package that has one.
// This folder is CommonJS, because starting Node's module loader would be a large part of a quick command's time.
const { readFileSync, renameSync, statSync, writeFileSync } = require("node:fs");
const { dirname, isAbsolute, join } = require("node:path");
const { Script } = require("node:vm");

const [major, minor] = process.versions.node.split(".").map(Number);
if (major < 20 || (major === 20 && minor < 19)) {
  console.error(`ralph: this is Node ${process.versions.node}.\nInstall Node 20.19 or later.`);
  process.exit(2);
}

const root = dirname(__dirname);
const { XDG_CACHE_HOME = "" } = process.env;
const cache = isAbsolute(XDG_CACHE_HOME) ? XDG_CACHE_HOME : join(require("node:os").homedir(), ".cache");
const folder = join(cache, "ralph", "bundles", hash(root));

/** FNV-1a. Loading node:crypto would cost more than the whole check. */
function hash(text) {
  let sum = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) sum = Math.imul(sum ^ text.charCodeAt(index), 0x01000193);
  return (sum >>> 0).toString(36);
}

/** npm gives every packed file the same mtime, so the change time is what tells two installs apart. */
function stamp(path) {
  const stats = statSync(`${root}/${path}`, { throwIfNoEntry: false });
  return `${stats?.size}:${stats?.ctimeMs}`;
}

/** A bundle's first line is a comment that lists the files it was made from. Null unless all are as they were. */
function readCurrent(file) {
  try {
    const text = readFileSync(file, "utf8");
    const { id, from, stamps } = JSON.parse(text.slice(2, text.indexOf("\n")));
    return from === root && stamps.every(([path, was]) => stamp(path) === was) ? { id, text } : null;
  } catch {
    return null;
  }
}

/** With a cache that cannot be written, everything still works, and is made again each time. */
function keep(file, contents) {
  try {
    writeFileSync(`${file}.${process.pid}.tmp`, contents, { flush: true });
    renameSync(`${file}.${process.pid}.tmp`, file);
  } catch {
    try {
      require("node:fs").unlinkSync(`${file}.${process.pid}.tmp`);
    } catch {}
  }
}

async function loadBundle(name) {
  const file = join(folder, `${name}.js`);
  const current = readCurrent(file);
  if (current) return current;
  const made = await (await import("./bundle.mjs")).makeBundle({ root, folder, name, stamp });
  keep(file, made.text);
  return made;
}

/** V8 does not check that compiled code belongs to a script, so the first line names the bundle. */
function readCompiled(file, id) {
  try {
    const bytes = readFileSync(file);
    const end = bytes.indexOf("\n");
    const header = JSON.parse(bytes.toString("utf8", 0, end));
    return header.id === id ? { cpu: header.cpu, code: bytes.subarray(end + 1) } : null;
  } catch {
    return null;
  }
}

/** Compiles with what V8 compiled in earlier runs. A run that does clearly more than those adds to it as it exits. */
function compile({ id, text }, file) {
  const earlier = readCompiled(file, id);
  const script = new Script(text, { filename: "ralph-bundle.js", cachedData: earlier?.code });
  process.on("exit", () => {
    const cpu = process.cpuUsage().user;
    if (earlier && !script.cachedDataRejected && cpu < earlier.cpu * 1.25) return;
    keep(file, Buffer.concat([Buffer.from(`${JSON.stringify({ id, cpu })}\n`), script.createCachedData()]));
  });
  return script.runInThisContext();
}

/** The terminal UI is an ES module of its own, because Ink awaits at its top level. */
async function importScreen() {
  const { text } = await loadBundle("screen");
  return import(`data:text/javascript;base64,${Buffer.from(text).toString("base64")}`);
}

const args = process.argv.slice(2);
const word = /^[a-z]{1,12}$/.test(args[0] ?? "") ? args[0] : "other";
// Starting is most of what these two do, so each has a bundle without the other commands.
const alone = word === "hook" ? "hook" : args.join(" ") === "status --bar" ? "bar" : null;
// undici parses HTTP in WebAssembly. Optimising that costs more than all of a run's requests, and holds up the exit.
if (!alone) require("node:v8").setFlagsFromString("--liftoff-only");
loadBundle(alone ?? "all").then((bundle) => {
  const isCommand = statSync(`${root}/src/cli/${word}.ts`, { throwIfNoEntry: false }) !== undefined;
  compile(bundle, join(folder, `${alone ?? (isCommand ? word : "other")}.v8`))(require, importScreen);
});
