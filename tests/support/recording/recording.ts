// A recording is all that a release left behind in one scene: the home folder, the database and GitHub.
// Paths and ports are saved as placeholders. Times are saved as they are, and restoring sets the scene's clock back.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { FAKE_CLAUDE } from "../model/model.ts";
import type { Scene } from "../scene.ts";
import { dumpDatabase, loadDatabase } from "./database.ts";
import { readFolder, writeFolder } from "./folder.ts";
import { type Journal, replayJournal } from "./github-journal.ts";

export const RELEASE_1 = join(import.meta.dirname, "../release-1");

/** Where version 1 keeps its database. A restored one goes there, wherever the code under test would put it. */
const DATABASE = ".local/state/ralph/ralph.db";

/** `phoneUrl` is the server that gets the alerts. `outputs` is what the release printed, for a test to compare with. */
export function saveRecording(
  folder: string,
  scene: Scene,
  { journal, phoneUrl, outputs }: { journal: Journal; phoneUrl: string; outputs: object },
): void {
  const placeholders = Object.entries(placeholdersOf(scene, phoneUrl));
  const save = (name: string, text: string) =>
    writeFileSync(
      join(folder, name),
      placeholders.reduce((result, [placeholder, value]) => result.replaceAll(value, placeholder), text),
    );
  const database = join(scene.home, DATABASE);
  mkdirSync(folder, { recursive: true });
  if (existsSync(database)) save("database.sql", dumpDatabase(database));
  save("home.json", renderJson(readFolder(scene.home, (path) => !basename(path).startsWith(basename(DATABASE)))));
  save("github.json", renderJson(journal, 2));
  save("scene.json", renderJson({ now: scene.clock.now(), usage: scene.model.usage, outputs }, Infinity));
}

/** Puts a recording of version 1 into a new scene, config included. Returns its `outputs`. */
export async function restoreRecording(name: string, scene: Scene, phoneUrl = "") {
  const folder = join(RELEASE_1, name);
  const placeholders = placeholdersOf(scene, phoneUrl);
  const read = (file: string) =>
    readFileSync(join(folder, file), "utf8").replace(/\{\{\w+\}\}/g, (placeholder) => placeholders[placeholder]);
  const { now, usage, outputs } = JSON.parse(read("scene.json"));
  writeFolder(scene.home, JSON.parse(read("home.json")));
  if (existsSync(join(folder, "database.sql"))) loadDatabase(join(scene.home, DATABASE), read("database.sql"));
  await replayJournal(scene.github, JSON.parse(read("github.json")));
  Object.assign(scene.model.usage, usage);
  scene.clock.set(now);
  return outputs;
}

/** JSON that is indented down to `depth`, and has each deeper value on one line. */
export function renderJson(value: unknown, depth = 1, indent = ""): string {
  if (depth === 0 || typeof value !== "object" || value === null) return JSON.stringify(value);
  const [open, close] = Array.isArray(value) ? "[]" : "{}";
  const lines = Object.entries(value).map(([key, item]) => {
    const label = Array.isArray(value) ? "" : `${JSON.stringify(key)}: `;
    return `\n${indent}  ${label}${renderJson(item, depth - 1, `${indent}  `)}`;
  });
  return `${open}${lines}${lines.length > 0 ? `\n${indent}` : ""}${close}${indent ? "" : "\n"}`;
}

function placeholdersOf({ dir, github, ralph }: Scene, phoneUrl: string): Record<string, string> {
  return {
    "{{dir}}": dir,
    "{{claude}}": FAKE_CLAUDE,
    "{{package}}": join(ralph.launch.launcher, "../.."),
    "{{github}}": github.apiUrl,
    "{{phone}}": phoneUrl.replace("http://", ""),
  };
}
