// Runs a release of ralph against the stand-ins, and saves what it leaves behind and prints.
//
//   npx tsx tests/support/recording/record.ts CHECKOUT tests/support/release-N [RECORDING...]
//
// CHECKOUT is a checkout of the release with its packages installed. The saved files are never edited by hand.
import { once } from "node:events";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join, resolve } from "node:path";
import { FAKE_CLAUDE } from "../model/model.ts";
import { type Scene, startScene } from "../scene.ts";
import { runScenario, SCENARIOS } from "./commands.ts";
import { startJournal } from "./github-journal.ts";
import { recordJobs } from "./record-jobs.ts";
import { recordConfig, recordDaemon, recordLoop, recordWaits } from "./record-others.ts";
import { recordPosts } from "./record-posts.ts";
import { renderJson, saveRecording } from "./recording.ts";

/** The overview does not list these. */
const SUBCOMMANDS = ["prd check", "prd issues"];

const RECORDERS = {
  jobs: savingState(recordJobs),
  posts: savingState(recordPosts),
  daemon: savingState(recordDaemon),
  waits: savingState(recordWaits),
  config: savingState(recordConfig),
  loop: savingState(recordLoop),
  help: saveHelp,
  commands: saveCommands,
};

const [checkout, destination, ...names] = process.argv.slice(2);
if (!checkout || !destination || names.some((name) => !(name in RECORDERS))) {
  console.error(`Usage: record.ts CHECKOUT DESTINATION [${Object.keys(RECORDERS).join(" | ")}]...`);
  process.exit(2);
}
for (const name of names.length > 0 ? names : Object.keys(RECORDERS)) {
  console.error(`Recording ${name}`);
  const folder = join(destination, name);
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  await RECORDERS[name](folder);
}

/** `play` acts out a story, and returns the outputs to save with its state. */
function savingState(play: (scene: Scene, phone: { url: string; status: number }) => Promise<object>) {
  return (folder: string) =>
    withRelease(async (scene) => {
      const phone = { url: "", status: 200 };
      const server = createServer((_request, response) => response.writeHead(phone.status).end());
      await once(server.listen(0, "127.0.0.1").unref(), "listening");
      phone.url = `http://127.0.0.1:${server.address().port}`;
      const readJournal = startJournal(scene.github);
      const outputs = await play(scene, phone);
      saveRecording(folder, scene, { journal: readJournal(), phoneUrl: phone.url, outputs });
    });
}

function saveHelp(folder: string): Promise<void> {
  return withRelease(async ({ ralph }) => {
    const save = async (...command: string[]) => {
      const { stdout } = await ralph.exitsWith(0, ...command, "--help");
      writeFileSync(join(folder, `${["ralph", ...command].join("-")}.txt`), stdout);
      return stdout;
    };
    const commands = [...(await save()).matchAll(/^ {2}(\w+) /gm)].map(([, name]) => name);
    for (const command of [...commands, ...SUBCOMMANDS]) await save(...command.split(" "));
  });
}

async function saveCommands(folder: string): Promise<void> {
  for (const name of Object.keys(SCENARIOS)) {
    const results = await withRelease((scene) => runScenario(name, scene));
    writeFileSync(join(folder, `${name}.json`), renderJson(results, Infinity));
  }
}

async function withRelease<T>(use: (scene: Scene) => Promise<T>): Promise<T> {
  const scene = await startScene(FAKE_CLAUDE);
  scene.ralph.launch.launcher = resolve(checkout, "bin/ralph.js");
  try {
    return await use(scene);
  } finally {
    await scene.close();
  }
}
