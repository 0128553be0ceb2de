import { UserError } from "../../system/user-error.ts";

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
