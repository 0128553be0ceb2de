// Preloaded into the release while it is recorded. Kills it when it is about to start a program, if a job of the repo
// in KILL_IN_REPO is saved at the stage in KILL_AT_STAGE. Each stage starts with a program or a request to GitHub.
const childProcess = require("node:child_process");
const { createRequire } = require("node:module");
const { existsSync } = require("node:fs");

const { HOME, KILL_IN_REPO, KILL_AT_STAGE, KILL_AFTER_ATTEMPTS } = process.env;
const FILE = `${HOME}/.local/state/ralph/ralph.db`;
const QUERY = "SELECT 1 FROM jobs WHERE job ->> 'repo' = ? AND job ->> '$.stage.kind' = ? AND job ->> 'attempts' = ?";

// The release's own copy, because two copies of SQLite in one process do not see each other's locks.
const Database = createRequire(process.argv[1])("better-sqlite3");
let database;

const { spawn } = childProcess;
childProcess.spawn = (...args) => {
  if (existsSync(FILE)) database ??= new Database(FILE, { readonly: true });
  if (database?.prepare(QUERY).get(KILL_IN_REPO, KILL_AT_STAGE, Number(KILL_AFTER_ATTEMPTS)))
    process.kill(process.pid, "SIGKILL");
  return spawn(...args);
};
