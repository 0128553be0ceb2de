import { type Environment, findProgram, pickVariables } from "../system/program.ts";
import { runProgram } from "../system/run-program.ts";
import { escapeMarkup, oneLine, truncate } from "../text/plain-text.ts";

interface DesktopNotice {
  title: string;
  body: string;
}

const TIMEOUT_MS = 5000;
/** The texts are the script's arguments, so nothing in them is read as AppleScript. */
const APPLESCRIPT = ["on run argv", "display notification (item 2 of argv) with title (item 1 of argv)", "end run"];

/** Shows a notification on Linux or macOS, and says whether that worked. It never throws. */
export async function notifyDesktop(notice: DesktopNotice, env: Environment): Promise<boolean> {
  const [title, body] = [truncate(oneLine(notice.title), 100), truncate(oneLine(notice.body), 400)];
  if (process.platform === "darwin") {
    return runQuietly("osascript", [...APPLESCRIPT.flatMap((line) => ["-e", line]), "--", title, body], env);
  }
  // notify-send reads backslash escapes in the body, and the desktop reads markup.
  return runQuietly("notify-send", ["--app-name=ralph", "--", title, escapeMarkup(body.replaceAll("\\", "\\\\"))], env);
}

async function runQuietly(name: string, args: string[], env: Environment): Promise<boolean> {
  const command = findProgram(name, env.PATH);
  if (!command) return false;
  const program = { command, args, cwd: "/", env: pickVariables(env) };
  return (await runProgram(program, { timeoutMs: TIMEOUT_MS, keepsOrphans: true })).code === 0;
}
