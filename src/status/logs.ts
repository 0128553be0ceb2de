import { createReadStream, existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { agentDriver } from "../agent/agent.ts";
import type { Paths } from "../config/paths.ts";
import { formatReference, type Reference } from "../config/repo-name.ts";
import { openExistingStore } from "../store/database.ts";
import type { Store } from "../store/records.ts";
import { listTranscripts, listUnendedTranscripts, readLastTranscript, type Transcript } from "../store/transcripts.ts";
import { LineSplitter } from "../system/lines.ts";
import { UserError } from "../system/user-error.ts";
import { renderEvent, renderHeading } from "./render-transcript.ts";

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
  await new Reader(print).readOn(transcript);
}

/** The running attempts or else the latest, and then each new one, until `signal` aborts. */
export async function followLogs({ paths, about, now, print }: LogRequest, signal: AbortSignal): Promise<void> {
  const reader = new Reader(print);
  let store: Store | null = null;
  let from = 0;
  while (!signal.aborted) {
    if (!store) {
      store = openExistingStore(paths, now());
      from = store ? firstToFollow(store, about) : 0;
    }
    const transcripts = store ? listTranscripts(store, about, from) : [];
    for (const transcript of transcripts) await reader.readOn(transcript);
    from = transcripts.find(({ ending }) => ending === null)?.serial ?? transcripts.at(-1)?.serial ?? from;
    await sleep(LOOK_MS, undefined, { signal }).catch(() => {});
  }
  store?.close();
}

function firstToFollow(store: Store, about: Reference | null): number {
  return (listUnendedTranscripts(store, about)[0] ?? readLastTranscript(store, about))?.serial ?? 0;
}

/** Prints what transcripts have gained, under a heading whenever it changes from one to another. */
class Reader {
  readonly #print: (text: string) => void;
  readonly #places = new Map<number, { offset: number; lines: LineSplitter } | "ended">();
  #current: number | null = null;

  constructor(print: (text: string) => void) {
    this.#print = print;
  }

  async readOn(transcript: Transcript): Promise<void> {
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

  #splitter(transcript: Transcript): LineSplitter {
    return new LineSplitter((line) => {
      for (const event of agentDriver.parseTranscriptLine(line)) this.#show(transcript, renderEvent(event));
    });
  }

  #show(transcript: Transcript, text: string | null): void {
    if (text === null) return;
    if (this.#current !== transcript.serial) this.#print(renderHeading(transcript));
    this.#current = transcript.serial;
    this.#print(text);
  }
}
