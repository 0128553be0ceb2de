import { type Fields, fieldsOf, parseFields } from "../../system/json-fields.ts";
import type { Program } from "../../system/program.ts";
import type { Secrets } from "../../system/secrets.ts";
import { describeError } from "../../system/user-error.ts";
import type { SessionEvent, SessionResult } from "../api/session.ts";
import { parseEvents } from "./parse-events.ts";
import {
  addToTally,
  emptyTally,
  namesApiKey,
  OWN_NOTE,
  parseResult,
  type StopReason,
  type Tally,
} from "./parse-result.ts";
import { type ClaudeProcess, controlRequest, parseControlAnswer, startClaude, userMessage } from "./protocol.ts";
import { TranscriptWriter } from "./transcript.ts";

interface ClaudeRequest {
  /** Claude Code with all its arguments, already inside the sandbox if there is one. */
  program: Program;
  prompt: string;
  /** The file that the stream is written to, or null for none. */
  transcript: string | null;
  /** Redacted from the transcript, the events and the result. */
  secrets: Secrets;
  timeoutMs: number;
  /** The longest silence. By default a little more than the longest shell command. */
  idleMs?: number;
  /** The time between the steps of stopping: the interrupt or the result, TERM, KILL. */
  graceMs?: number;
  signal: AbortSignal;
  allowApiKey: boolean;
  /** By default a Claude Code that starts in bare mode gets no prompt. */
  allowBare?: boolean;
  /** Asked after a session that failed: whether the stored login has the tokens that it had at the start. */
  keptTokens?(): boolean;
  /** By default the session is interrupted as soon as paid extra usage is drawn. */
  allowExtraUsage?: boolean;
  onEvent?(event: SessionEvent): void;
}

const IDLE_MS = 65 * 60_000;
const GRACE_MS = 5000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Runs one session to its end. However that goes, it resolves, and leaves no process behind. */
export async function runSession(request: ClaudeRequest): Promise<SessionResult> {
  if (request.signal.aborted) return parseResult({ ...emptyTally(), stop: "interrupted" }, "", 0);
  return new ClaudeSession(request).run();
}

class ClaudeSession {
  readonly #request: ClaudeRequest;
  readonly #transcript: TranscriptWriter;
  readonly #child: ClaudeProcess;
  readonly #idle: NodeJS.Timeout;
  readonly #graceMs: number;
  #tally: Tally = emptyTally();
  #prompted = false;

  constructor(request: ClaudeRequest) {
    this.#request = request;
    this.#graceMs = request.graceMs ?? GRACE_MS;
    this.#transcript = new TranscriptWriter(request.transcript);
    this.#idle = this.#stopAfter(request.idleMs ?? IDLE_MS, "idle");
    this.#child = startClaude(request.program, {
      onLine: (line) => this.#receive(request.secrets.redact(line)),
      onErrorLine: (line) => this.#note({ stderr: request.secrets.redact(line) }),
      onDropped: (bytes) => this.#note({ note: `A line of ${bytes} bytes was left out.` }),
    });
  }

  async run(): Promise<SessionResult> {
    const { signal, timeoutMs, allowApiKey, allowBare, keptTokens, secrets } = this.#request;
    const started = performance.now();
    const deadline = this.#stopAfter(timeoutMs, "timeout");
    const interrupt = (): void => this.#stop("interrupted");
    signal.addEventListener("abort", interrupt);
    // Only this answer tells of bare mode. An older Claude Code may not know the request, so nothing waits for it.
    this.#child.send(controlRequest("get_hooks_listing"));
    // The `init` message names the key too, but only once the first request is on its way.
    if (allowApiKey && allowBare) this.#prompt();
    else this.#child.send(controlRequest("initialize"));

    const exit = await this.#child.ended;
    signal.removeEventListener("abort", interrupt);
    clearTimeout(deadline);
    clearTimeout(this.#idle);
    if (this.#tally.result?.is_error && keptTokens?.()) this.#note({ keptTokens: true });
    this.#transcript.close();
    const durationMs = Math.round(performance.now() - started);
    return parseResult(this.#tally, secrets.redact(`Claude Code ${exit.description}`), durationMs);
  }

  #receive(line: string): void {
    this.#idle.refresh();
    const message = parseFields(line) ?? {};
    const control = parseControlAnswer(message);
    if (control) {
      this.#receiveAnswer(control.subtype, control.answer ?? {});
      return;
    }
    this.#transcript.write(
      line,
      message.type === "result" || message.type === "rate_limit_event" || "error" in message,
    );
    this.#tally = addToTally(this.#tally, message);
    if (message.type === "system" && message.subtype === "init") this.#refuseApiKey(message);
    if (message.type === "result") this.#windDown(this.#graceMs);
    for (const event of parseEvents(message)) this.#announce(event);
  }

  #receiveAnswer(subtype: string, { account, bareMode }: Fields): void {
    if (subtype === "get_hooks_listing" && bareMode) {
      this.#note({ isBare: true });
      if (!this.#request.allowBare) this.#stop("bare");
    }
    if (subtype !== "initialize") return;
    this.#refuseApiKey(fieldsOf(account));
    this.#prompt();
  }

  #announce(event: SessionEvent): void {
    if (event.kind === "rate-limit" && event.extraUsage && !this.#request.allowExtraUsage)
      this.#stop(event.rejected ? "extra-usage" : "credits");
    try {
      this.#request.onEvent?.(event);
    } catch (error) {
      // Thrown from a stream handler, this would end ralph and leave the agent running.
      this.#note({ note: this.#request.secrets.redact(`An event was not handled: ${describeError(error)}`) });
    }
  }

  #prompt(): void {
    if (this.#prompted || this.#tally.stop) return;
    this.#prompted = true;
    this.#child.send(userMessage(this.#request.prompt));
  }

  #refuseApiKey(message: Fields): void {
    if (!this.#request.allowApiKey && namesApiKey(message)) this.#stop("unwanted-api-key");
  }

  #stopAfter(ms: number, reason: StopReason): NodeJS.Timeout {
    return setTimeout(() => this.#stop(reason), Math.min(ms, LONGEST_TIMER_MS));
  }

  #stop(reason: StopReason): void {
    if (this.#tally.result || this.#tally.stop) return;
    this.#note({ stop: reason });
    if (!this.#prompted || reason === "unwanted-api-key") {
      this.#windDown(0);
      return;
    }
    // Unlike a signal, this passes through bubblewrap, and is answered with a result that holds the cost.
    this.#child.send(controlRequest("interrupt"));
    this.#child.stop(this.#graceMs, this.#graceMs);
  }

  #windDown(waitMs: number): void {
    this.#child.stop(waitMs, this.#graceMs);
    this.#child.closeInput();
  }

  #note(fields: Fields): void {
    const note = { type: OWN_NOTE, ...fields };
    this.#transcript.write(JSON.stringify(note), "stop" in fields || "keptTokens" in fields);
    this.#tally = addToTally(this.#tally, note);
  }
}
