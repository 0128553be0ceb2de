// The folder of one step, for its sockets and for the files in which scripts inside the sandbox report to ralph.

import * as fs from "node:fs";
import { join } from "node:path";

/** Not the state folder, since a socket's path may have only 107 bytes. */
const PARENT = "/tmp";
const TAIL_BYTES = 16_000;

export interface StepFiles {
  folder: string;
  /** The sandbox mounts these one by one, so that none can be swapped for a link or a pipe. */
  reports: { startCode: string; startOutput: string; goOn: string; leftRunning: string };
}

let hasSwept = false;

export function makeStepFiles(): StepFiles {
  if (!hasSwept) removeAbandoned();
  hasSwept = true;
  const folder = fs.mkdtempSync(join(PARENT, `ralph-step-${process.pid}-`));
  const make = (name: string): string => {
    fs.writeFileSync(join(folder, name), "");
    return join(folder, name);
  };
  const reports = {
    startCode: make("start-code"),
    startOutput: make("start-output"),
    goOn: make("go-on"),
    leftRunning: make("left-running"),
  };
  return { folder, reports };
}

/** The end of a report. A command in the sandbox can make the file as long as it likes. */
export function readReport(file: string): string {
  const descriptor = fs.openSync(file, "r");
  try {
    const bytes = Buffer.alloc(TAIL_BYTES);
    const from = Math.max(0, fs.fstatSync(descriptor).size - TAIL_BYTES);
    const text = bytes.toString("utf8", 0, fs.readSync(descriptor, bytes, 0, TAIL_BYTES, from));
    // A cut line could hold half of a secret, which redaction would miss.
    return from > 0 ? text.replace(/^.*/, "") : text;
  } finally {
    fs.closeSync(descriptor);
  }
}

/** Removes the folders that a killed ralph of this user left. */
function removeAbandoned(): void {
  if (process.platform !== "linux") return;
  for (const name of fs.readdirSync(PARENT)) {
    const pid = /^ralph-step-(\d+)-/.exec(name)?.[1];
    if (!pid || fs.existsSync(`/proc/${pid}`)) continue;
    const isOwn = fs.lstatSync(join(PARENT, name), { throwIfNoEntry: false })?.uid === process.getuid?.();
    if (isOwn) fs.rmSync(join(PARENT, name), { recursive: true, force: true });
  }
}
