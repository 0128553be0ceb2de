import type * as z from "zod";
import type { AgentConfig } from "../../config/config.ts";
import type { ProcessContext } from "../../config/context.ts";
import type { Paths } from "../../config/paths.ts";
import type { Command } from "../../sandbox/confine.ts";
import type { Environment, Program } from "../../system/program.ts";
import type { LoginEnd } from "./login-end.ts";
import type { Denial, ExplainedDenial, SessionEvent, SessionResult } from "./session.ts";
import type { UsageReader } from "./usage.ts";

export type AgentContext = Pick<ProcessContext, "paths" | "env" | "secrets" | "now">;

/** All that ralph needs of a coding agent's program. */
export interface Driver {
  /**
   * Reads and checks every file that the agent depends on, and starts no program. The night works as "ralph", with its
   * own login if it has one. The loop works as the "person", with theirs.
   */
  load(config: AgentConfig, context: AgentContext, user: "ralph" | "person"): Agent;
  findLogin(env: Environment, paths: Paths): AgentLogin;
  /** When the night's login ends. Null if that is not known, or if all of these settings use a key or a token. */
  readLoginEnd(configs: AgentConfig[], context: Pick<AgentContext, "env" | "paths">): LoginEnd | null;
  /** Signs in, in this terminal, and keeps the result as ralph's own login. `scratch` is an empty folder. */
  signIn(context: ProcessContext, scratch: string): Promise<void>;
  /** The result of a session that ended just before ralph was killed. Null if it did not get as far as a result. */
  readFinishedSession(transcript: string): Promise<SessionResult | null>;
  parseTranscriptLine(line: string): SessionEvent[];
  /** The folder on this path below which the agent refuses to write, or null. */
  findProtectedFolder(path: string): string | null;
}

/** The agent, as one set of `agent` settings has it. */
export interface Agent {
  config: AgentConfig;
  /** The absolute path of its program. */
  path: string;
  login: AgentLogin;
  permissions: { file: string; deny: string[] };
  /** The login's tokens as they are now, for redaction. The agent renews them. */
  listSecrets(): string[];
  /** Throws if the program is broken or too old. */
  readVersion(signal?: AbortSignal): Promise<string>;
  /** Throws unless the program applies the permissions file whole. */
  checkPermissions(signal: AbortSignal): Promise<void>;
  /** A night's session: it loads the repo's settings and none of the owner's, and ends in a report. */
  runUnattended(request: UnattendedRequest): Promise<SessionResult>;
  /** A loop's session, with the person's own settings. */
  runForPerson(request: PersonalRequest): Promise<SessionResult>;
  explainDenials(denials: Denial[], session: { checkout: string; isConfined: boolean }): ExplainedDenial[];
  readUsage: UsageReader;
  /** Whether paid extra usage is switched on. Null if the login cannot tell. */
  readExtraUsage(signal: AbortSignal): Promise<boolean | null>;
}

export interface AgentLogin {
  /** ralph's own, a token in the environment, or the owner's (who may not be logged in at all). */
  kind: "own" | "token" | "owner";
  /** The variables that make the agent use it. */
  variables: Record<string, string>;
  /** Where it is stored, unless that is the macOS keychain. */
  file: string | null;
  /** What the sandbox must bind read-write, so that the agent can renew it. */
  write: string[];
}

/** What a session may do, whatever the agent calls its tools. */
export type Ability = "shell" | "read" | "edit" | "search" | "delegate" | "web";

/** However a session goes, it resolves, and leaves no process behind. */
interface SessionRequest {
  prompt: string;
  model: string | null;
  timeoutMs: number;
  /** The file that the session is written to, or null for none. */
  transcript: string | null;
  /** Turns the agent's command into the program to start, as a sandbox does. */
  wrap(command: Omit<Command, "cwd">): Promise<Program>;
  /** `wrap` is ralph's sandbox. With the shipped permissions, the agent then gets the whole shell. */
  isConfined: boolean;
  /** Only listed hosts can be reached. */
  isNetworkListed: boolean;
  signal: AbortSignal;
  onEvent(event: SessionEvent): void;
}

export interface UnattendedRequest extends SessionRequest {
  /** The folder in which `wrap` starts it. */
  checkout: string;
  abilities: readonly Ability[];
  reportSchema: z.ZodType;
  effort: AgentConfig["effort"];
  budgetUsd: number;
  /** Folders outside the checkout that it may read, and those that it may also write to. */
  folders: { read: string[]; write: string[] };
}

export interface PersonalRequest extends SessionRequest {
  /** Added to the system prompt. */
  note: string;
  budgetUsd: number | null;
  /** Only the deny list holds. */
  skipsPermissions: boolean;
  allowExtraUsage: boolean;
}
