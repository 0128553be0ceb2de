import { rmSync } from "node:fs";
import { writeAtomically } from "../../system/files.ts";
import { UserError } from "../../system/user-error.ts";
import { type LoopRequest, parseArguments } from "./parse-arguments.ts";
import { parseOwner, parseState, renderState } from "./parse-state.ts";
import { type HookInput, type HookOutput, readStateText } from "./protocol.ts";

/** `/ralph-loop`. */
export function onStart({ session, commandArguments }: HookInput, file: string, now: number): HookOutput {
  const request = parseArguments(commandArguments);
  if (!/^[\w-]+$/.test(session)) {
    throw new UserError("Claude Code did not say which session this is.", { hint: "Run: claude update" });
  }
  if ((parseOwner(readStateText(file)) ?? session) !== session) {
    throw new UserError("Another session has a loop in this project.", {
      hint: "If that session is over, run /cancel-ralph. For two loops at once, use a git worktree.",
    });
  }
  writeAtomically(file, renderState(request, session, now));
  return tell(
    `ralph: the loop has started. ${describeLimits(request)} To end it sooner: /cancel-ralph`,
    renderRules(request),
  );
}

/** `/cancel-ralph`. It works from any session, since the loop's own may be gone. */
export function onCancel({ session }: HookInput, file: string): HookOutput {
  const owner = parseOwner(readStateText(file));
  rmSync(file, { force: true });
  const whose = owner === session ? "the loop" : "another session's loop";
  const message = owner ? `ralph: ${whose} is cancelled.` : "ralph: no loop is running in this project.";
  return tell(message, message);
}

/** The summary that replaces a long conversation need not say how the loop ends. */
export function onCompact({ session }: HookInput, file: string): HookOutput | null {
  const text = readStateText(file);
  if (parseOwner(text) !== session) return null;
  const additionalContext = renderRules(parseState(text, file));
  return { hookSpecificOutput: { hookEventName: "SessionStart", additionalContext } };
}

/** `/clear` goes on under a new session id, to which the loop would be another session's. */
export function onClear({ session }: HookInput, file: string): null {
  if (parseOwner(readStateText(file)) === session) rmSync(file, { force: true });
  return null;
}

function describeLimits({ maxIterations, promise }: LoopRequest): string {
  return `Iteration limit: ${maxIterations ?? "none"}. Completion promise: ${promise ? `<promise>${promise}</promise>` : "none"}.`;
}

function renderRules(request: LoopRequest): string {
  return [
    `A ralph loop is running. ${describeLimits(request)}`,
    "A tag counts only on a line of its own in your last message, outside code and quotes.",
    request.promise &&
      "Write the completion promise only when the whole task is done and checked, never to get out of the loop.",
    "To wait for the user, write <promise>BLOCKED: the reason</promise> or <promise>DECIDE: the question</promise>.",
  ]
    .filter(Boolean)
    .join("\n");
}

function tell(person: string, agent: string): HookOutput {
  return {
    systemMessage: person,
    hookSpecificOutput: { hookEventName: "UserPromptExpansion", additionalContext: agent },
  };
}
