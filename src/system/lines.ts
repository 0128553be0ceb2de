const LONGEST_LINE = 8 * 1024 * 1024;
const NEWLINE = 0x0a;

/** Cuts bytes into lines in bounded memory. An overlong line is dropped whole, so no part of a secret survives a cut. */
export class LineSplitter {
  #parts: Buffer[] = [];
  #size = 0;
  readonly #onLine: (line: string) => void;
  readonly #onDropped: (bytes: number) => void;

  constructor(onLine: (line: string) => void, onDropped: (bytes: number) => void = () => {}) {
    this.#onLine = onLine;
    this.#onDropped = onDropped;
  }

  push(chunk: Buffer): void {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      this.#keep(chunk.subarray(start, end));
      this.flush();
      start = end + 1;
    }
    this.#keep(chunk.subarray(start));
  }

  /** Ends the current line. */
  flush(): void {
    const [parts, size] = [this.#parts, this.#size];
    this.#parts = [];
    this.#size = 0;
    if (size > LONGEST_LINE) this.#onDropped(size);
    else if (size > 0) this.#onLine(Buffer.concat(parts).toString("utf8"));
  }

  #keep(part: Buffer): void {
    this.#size += part.length;
    if (this.#size > LONGEST_LINE) this.#parts = [];
    else this.#parts.push(part);
  }
}
