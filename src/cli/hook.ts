// This runs at every stop of a session, so it loads no libraries, not even the argument parser.
import { fstatSync, readFileSync } from "node:fs";
import { findStateFile, type HookOutput, parseHookInput } from "../loop/hook/protocol.ts";
import { onStop } from "../loop/hook/stop.ts";
import { describeError } from "../system/user-error.ts";
import { printDirectly } from "./terminal.ts";

const HELP = `Usage: ralph hook <stop | start | cancel | compact | clear>

The Claude Code plugin runs these, with the hook's JSON on stdin. See docs/plugin.md.
`;

/** The events of the plugin's own commands, which are refused if they fail. */
const TYPED = ["start", "cancel"];

/** Never returns 2, which Claude Code takes for "do not stop". */
export async function main([event = ""]: string[]): Promise<number> {
  if (event === "--help" || event === "-h") {
    process.stdout.write(HELP);
    return 0;
  }
  if (!["stop", "compact", "clear", ...TYPED].includes(event) || fstatSync(0).isCharacterDevice()) {
    process.stderr.write(HELP);
    return 1;
  }
  const output = await answer(event).catch((error: unknown): HookOutput => {
    const message = `ralph: ${describeError(error)}`;
    return TYPED.includes(event) ? { decision: "block", reason: message } : { systemMessage: message };
  });
  if (output) printDirectly(JSON.stringify(output));
  return 0;
}

async function answer(event: string): Promise<HookOutput | null> {
  const input = parseHookInput(readFileSync(0, "utf8"));
  const file = findStateFile(process.env.CLAUDE_PROJECT_DIR, input.cwd || process.cwd());
  if (event === "stop") return onStop(input, file, process.env.CLAUDE_CODE_STOP_HOOK_BLOCK_CAP);
  const { onStart, onCancel, onCompact, onClear } = await import("../loop/hook/commands.ts");
  if (event === "compact") return onCompact(input, file);
  if (event === "clear") return onClear(input, file);
  return event === "start" ? onStart(input, file, Date.now()) : onCancel(input, file);
}
