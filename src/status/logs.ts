import { createReadStream, existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { agentDriver } from "../agent/agent.ts";
import type { SessionEvent } from "../agent/api/session.ts";
import type { Paths } from "../config/paths.ts";
import { formatReference, type Reference } from "../config/repo-name.ts";
import { openExistingStore } from "../store/database.ts";
import type { Store } from "../store/records.ts";
import { listTranscripts, listUnendedTranscripts, readLastTranscript, type SessionRow } from "../store/transcripts.ts";
import { LineSplitter } from "../system/lines.ts";
import { UserError } from "../system/user-error.ts";
import { count, renderName, terminalText, truncate } from "../text/plain-text.ts";

interface LogRequest {
  paths: Paths;
  /** Null for any issue. */
  about: Reference | null;
  now: () => number;
  print(text: string): void;
}

const LOOK_MS = 250;

/** The latest attempt, as far as it has got. */
export async function showLog({ paths, about, now, print }: LogRequest): Promise<void> {
  const store = openExistingStore(paths, now());
  const transcript = store && readLastTranscript(store, about);
  store?.close();
  if (!transcript) {
    throw new UserError(about ? `No agent has worked on ${formatReference(about)} here.` : "No agent has run yet.", {
      hint: about ? `To see why not, run: ralph why ${formatReference(about)}` : "To wait for one, run: ralph logs -f",
      exitCode: 1,
    });
  }
  await new TranscriptPrinter(print).printNew(transcript);
}

/** The running attempts or else the latest, and then each new one, until `signal` aborts. */
export async function followLogs({ paths, about, now, print }: LogRequest, signal: AbortSignal): Promise<void> {
  const reader = new TranscriptPrinter(print);
  let store: Store | null = null;
  let from = 0;
  while (!signal.aborted) {
    if (!store) {
      store = openExistingStore(paths, now());
      from = store ? firstToFollow(store, about) : 0;
    }
    const transcripts = store ? listTranscripts(store, about, from) : [];
    for (const transcript of transcripts) await reader.printNew(transcript);
    from = transcripts.find(({ ending }) => ending === null)?.serial ?? transcripts.at(-1)?.serial ?? from;
    await sleep(LOOK_MS, undefined, { signal }).catch(() => {});
  }
  store?.close();
}

function firstToFollow(store: Store, about: Reference | null): number {
  return (listUnendedTranscripts(store, about)[0] ?? readLastTranscript(store, about))?.serial ?? 0;
}

/** Prints what transcripts have gained, under a heading whenever it changes from one to another. */
class TranscriptPrinter {
  readonly #print: (text: string) => void;
  readonly #places = new Map<number, { offset: number; lines: LineSplitter } | "ended">();
  #current: number | null = null;

  constructor(print: (text: string) => void) {
    this.#print = print;
  }

  async printNew(transcript: SessionRow): Promise<void> {
    const { serial, file, ending } = transcript;
    const place = this.#places.get(serial) ?? { offset: 0, lines: this.#splitter(transcript) };
    if (place === "ended") return;
    this.#places.set(serial, ending === null ? place : "ended");
    const exists = existsSync(file);
    for await (const chunk of exists ? createReadStream(file, { start: place.offset }) : []) {
      place.offset += chunk.length;
      place.lines.push(chunk);
    }
    if (ending === null) return;
    this.#show(transcript, `Ended: ${ending}. ${exists ? `In full: ${file}` : "Its transcript is no longer kept."}`);
  }

  #splitter(transcript: SessionRow): LineSplitter {
    return new LineSplitter((line) => {
      for (const event of agentDriver.parseTranscriptLine(line)) this.#show(transcript, renderEvent(event));
    });
  }

  #show(transcript: SessionRow, text: string | null): void {
    if (text === null) return;
    if (this.#current !== transcript.serial) this.#print(renderHeading(transcript));
    this.#current = transcript.serial;
    this.#print(text);
  }
}

const RESULT_LINES = 6;

function renderHeading({ repo, issue, title, startedAt }: SessionRow): string {
  const started = `${new Date(startedAt).toISOString().slice(0, 16).replace("T", " ")} UTC`;
  return `── ${renderName({ repo, number: issue, title })} (started ${started})`;
}

/** Null for what is of no interest to a reader. */
function renderEvent(event: SessionEvent): string | null {
  const text = describe(event);
  if (!text) return null;
  return terminalText("subagent" in event && event.subagent ? text.replace(/^/gm, "  │ ") : text);
}

function describe(event: SessionEvent): string | null {
  switch (event.kind) {
    case "started":
      return event.model && `Model: ${event.model}`;
    case "text":
      return event.text.trim();
    case "tool-call":
      return `▸ ${[event.tool, event.description].filter(Boolean).join(": ")}`;
    case "tool-result":
      return describeResult(event.failed ? `✗ ${event.text}` : event.text);
    case "retry":
      return `Claude is not answering (${event.status ?? "no connection"}); retry ${event.attempt}`;
    case "rate-limit":
      return event.rejected ? "The Claude plan's limit is reached." : null;
  }
}

function describeResult(text: string): string | null {
  if (!text.trim()) return null;
  const lines = text.trimEnd().split("\n");
  const rest = lines.length > RESULT_LINES ? [`… ${count(lines.length - RESULT_LINES, "more line")}`] : [];
  return [...lines.slice(0, RESULT_LINES), ...rest].map((line) => `    ${truncate(line, 200)}`).join("\n");
}
