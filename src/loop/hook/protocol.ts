import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { errorCode, UserError } from "../../system/user-error.ts";
import { decodeText } from "../../text/encoding.ts";

/** What ralph uses of the JSON that Claude Code sends a hook. A field that is missing is empty. */
export interface HookInput {
  session: string;
  cwd: string;
  transcript: string;
  lastMessage: string;
  /** False when this turn began with the person's own message, and not with a blocked stop. */
  afterBlock: boolean;
  commandArguments: string;
}

export interface HookOutput {
  /** Refuses the stop or the command. `reason` then goes to the agent or the person. */
  decision?: "block";
  reason?: string;
  /** Shown to the person. */
  systemMessage?: string;
  hookSpecificOutput?: { hookEventName: "UserPromptExpansion" | "SessionStart"; additionalContext: string };
}

export function parseHookInput(json: string): HookInput {
  let fields: Record<string, unknown>;
  try {
    fields = { ...JSON.parse(json) };
  } catch {
    throw new UserError("The hook's input is not JSON.", {
      hint: "Claude Code runs this command: see docs/plugin.md.",
    });
  }
  const text = (name: string): string => (typeof fields[name] === "string" ? fields[name] : "");
  return {
    session: text("session_id"),
    cwd: text("cwd"),
    transcript: text("transcript_path"),
    lastMessage: text("last_assistant_message"),
    afterBlock: fields.stop_hook_active === true,
    commandArguments: text("command_args"),
  };
}

const STATE = ".claude/ralph-loop.local.md";

/** The agent may have changed directory, so without the project's root the folders above are searched. */
export function findStateFile(projectDir: string | undefined, cwd: string): string {
  if (projectDir) return join(projectDir, STATE);
  for (let folder = cwd; folder !== dirname(folder); folder = dirname(folder)) {
    if (existsSync(join(folder, STATE))) return join(folder, STATE);
  }
  return join(cwd, STATE);
}

/** Empty if there is no loop. */
export function readStateText(file: string): string {
  try {
    return decodeText(readFileSync(file));
  } catch (error) {
    if (errorCode(error) === "ENOENT") return "";
    throw error;
  }
}
