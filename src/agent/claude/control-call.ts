import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Fields, parseFields } from "../../system/json-fields.ts";
import { type Environment, PROXY_VARIABLES, type Program, pickVariables } from "../../system/program.ts";
import { controlRequest, parseControlAnswer, STREAM_ARGS, startClaude } from "./protocol.ts";

/** A start of Claude Code for ralph's own purposes, such as reading usage. It has no tools, and runs outside any sandbox. */
export interface ControlCall {
  claude: string;
  env: Environment;
  /** On top of those that every program needs. */
  variables?: Record<string, string>;
  args: string[];
}

type Answers = { kind: "answered"; answers: Map<string, Fields | null> } | { kind: "failed"; message: string };

const BASICS = [
  "PATH",
  "HOME",
  "USER",
  "LANG",
  "TZ",
  "NODE_EXTRA_CA_CERTS",
  "SSL_CERT_FILE",
  "SSL_CERT_DIR",
  ...PROXY_VARIABLES,
];

const CALL_ARGS = [
  ...STREAM_ARGS,
  ...["--setting-sources", ""],
  ...["--tools", ""],
  "--strict-mcp-config",
  "--no-session-persistence",
];

const TIMEOUT_MS = 30_000;

export function basicVariables(env: Environment): Record<string, string> {
  return pickVariables(env, BASICS);
}

/**
 * Lends a program that runs in an empty folder, with an empty config folder and only the credentials of the real one.
 * Agents can write to ralph's own login folder, and Claude Code runs what it finds in a config folder: hooks, key
 * helpers, MCP servers, plugins, cached policy. An empty one also holds no old usage figures to pass off as new.
 */
export async function withControlCall<T>(call: ControlCall, use: (program: Program) => Promise<T>): Promise<T> {
  const { claude, env, variables = {}, args } = call;
  const scratch = mkdtempSync(join(tmpdir(), "ralph-claude-"));
  try {
    const cwd = join(scratch, "empty");
    mkdirSync(cwd);
    const isolation = {
      CLAUDE_CONFIG_DIR: join(scratch, "config"),
      // Empty means the default place.
      CLAUDE_SECURESTORAGE_CONFIG_DIR: variables.CLAUDE_CONFIG_DIR ?? "",
      DISABLE_AUTOUPDATER: "1",
    };
    const whole = { ...basicVariables(env), ...variables, ...isolation };
    return await use({ command: claude, args: [...CALL_ARGS, ...args], cwd, env: whole });
  } finally {
    rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** Sends control requests, given by subtype, and collects their answers. No model is called. */
export async function askClaude(
  program: Program,
  requests: Record<string, object>,
  signal?: AbortSignal,
): Promise<Answers> {
  if (signal?.aborted) return { kind: "failed", message: "ralph was stopped." };
  const answers = new Map<string, Fields | null>();
  const complete = (): boolean => Object.keys(requests).every((subtype) => answers.has(subtype));
  const onLine = (line: string): void => {
    const control = parseControlAnswer(parseFields(line) ?? {});
    if (control) answers.set(control.subtype, control.answer);
    if (!complete()) return;
    // Left to exit by itself, so that a login which it has just renewed is saved.
    child.closeInput();
    child.stop(5000);
  };
  const child = startClaude(program, { onLine }, { timeoutMs: TIMEOUT_MS, signal });
  for (const [subtype, parameters] of Object.entries(requests)) child.send(controlRequest(subtype, parameters));
  const { description } = await child.ended;
  if (complete()) return { kind: "answered", answers };
  return { kind: "failed", message: `Claude Code gave no answer, and ${description}` };
}
