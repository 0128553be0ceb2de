/** What a reply costs, at the price of the model. Far more than 100,000 makes the real Claude Code compact its context. */
export interface Tokens {
  input?: number;
  output?: number;
}

export type Block = { type: "text"; text: string } | { type: "tool_use"; name: string; input: unknown };

export interface Reply {
  kind: "reply";
  blocks: Block[];
  tokens?: Tokens;
  paidAs?: "extra-usage" | "credits";
}

export interface Failure {
  kind: "failure";
  status: number;
  type: string;
  message: string;
  planLimit?: { resetsAt?: number };
  /** How many requests it answers before the script goes on. By default all, retries included. */
  times?: number;
}

export interface ToolResult {
  text: string;
  failed: boolean;
}

export interface RecordedSession {
  prompt: string;
  model: string;
  /** The body of each request, in order. */
  // biome-ignore lint/suspicious/noExplicitAny: tests look wherever they like in a request
  requests: any[];
  /** The token or API key that the latest request carried. */
  credential: string;
  toolResults: ToolResult[];
  /** All that the model was shown in the latest request, as JSON: system prompt, CLAUDE.md, skills, messages. */
  seen: string;
}

/** A function runs when its turn comes, and the agent waits for it. It may return the turn to play; if not, the next plays. */
export type Turn = Reply | Failure | ((session: RecordedSession) => unknown);

export const tool = (name: string, input: unknown): Reply => ({
  kind: "reply",
  blocks: [{ type: "tool_use", name, input }],
});
export const bash = (command: string) => tool("Bash", { command });
/** Paths may be relative to the agent's folder. */
export const write = (path: string, content: string) => tool("Write", { file_path: path, content });
export const read = (path: string) => tool("Read", { file_path: path });
export const say = (text: string): Reply => ({ kind: "reply", blocks: [{ type: "text", text }] });
export const report = (fields: object) => tool("StructuredOutput", fields);

/** Writes a file and commits it, in one turn. */
export function commit(path: string, content = `${path}\n`, message = `Add ${path}`): Reply {
  const quote = (text: string) => `'${text.replaceAll("'", "'\\''")}'`;
  return together(write(path, content), bash(`git add -- ${quote(path)} && git commit -q -m ${quote(message)}`));
}

/** Several blocks in one reply. */
export const together = (...replies: Reply[]): Reply => ({
  kind: "reply",
  blocks: replies.flatMap(({ blocks }) => blocks),
});
export const costing = (tokens: Tokens, reply: Reply): Reply => ({ ...reply, tokens });
/** The plan's limit is reached, and this reply is paid for as extra usage. */
export const onExtraUsage = (reply: Reply): Reply => ({ ...reply, paidAs: "extra-usage" });
/** The plan has room, and this reply is billed to usage credits all the same, as some models are. */
export const onCredits = (reply: Reply): Reply => ({ ...reply, paidAs: "credits" });

export function apiError(status: number, type: string, message: string, times?: number): Failure {
  return { kind: "failure", status, type, message, times };
}
export const loginExpired = () => apiError(401, "authentication_error", "OAuth token has expired.");
export const overloaded = (times?: number) => apiError(529, "overloaded_error", "Overloaded", times);
export const billedToCredits = () =>
  apiError(
    400,
    "invalid_request_error",
    "Third-party apps now draw from your extra usage, not your plan limits. Add more at claude.ai/settings/usage and keep going.",
  );
export const unknownModel = () => apiError(404, "not_found_error", "model: not found");
/** `resetsAt` is in milliseconds; by default it is that of the 5-hour window. */
export function planLimit(resetsAt?: number): Failure {
  const message = "This request would exceed your account's rate limit. Please try again later.";
  return { ...apiError(429, "rate_limit_error", message), planLimit: { resetsAt } };
}

/** A turn that keeps the agent waiting. `reached` settles when the agent gets there; `release()` lets it go on. */
export function hang() {
  let [arrive, release] = [() => {}, () => {}];
  const reached = new Promise<void>((resolve) => {
    arrive = resolve;
  });
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  const turn = () => {
    arrive();
    return released;
  };
  return Object.assign(turn, { reached, release });
}

export type Misbehaviour =
  | { do: "crash"; code?: number; stderr?: string }
  /** Answers nothing from here on, and ignores TERM. */
  | { do: "freeze" }
  /** Stays, ignoring TERM, once it has given its result. */
  | { do: "linger" }
  | { do: "flood"; lines: number; bytes: number }
  /** Prints this as a line, one byte at a time. */
  | { do: "print"; line: unknown };

/** For the fake `claude` only. */
export const misbehave = (how: Misbehaviour) => tool("Misbehave", how);
