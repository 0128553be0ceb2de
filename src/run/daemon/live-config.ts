import { statSync } from "node:fs";
import type { Config } from "../../config/config.ts";
import type { Log } from "../../system/log.ts";
import { describeError } from "../../system/user-error.ts";

/** The last good version of a config file that its owner may edit at any time. */
export class LiveConfig {
  current: Config;
  /** What is wrong with the file as it is now. */
  error: string | null = null;
  readonly #load: () => Promise<Config>;
  readonly #log: Log;
  #seen: string;
  #loaded: string;

  /** `load` throws for a config that cannot be worked with. */
  constructor(first: Config, load: () => Promise<Config>, log: Log) {
    this.current = first;
    this.#load = load;
    this.#log = log;
    this.#seen = stampOf(first.file);
    this.#loaded = this.#seen;
  }

  /** True once the file has been the same at two looks in a row: half of a file can be a valid config. */
  hasChanged(): boolean {
    const before = this.#seen;
    this.#seen = stampOf(this.current.file);
    return this.#seen === before && this.#seen !== this.#loaded;
  }

  async reload(): Promise<void> {
    this.#loaded = this.#seen;
    try {
      this.current = await this.#load();
      this.error = null;
      this.#log.info(`Loaded the changed config from ${this.current.file}`);
    } catch (error) {
      const message = describeError(error);
      if (message !== this.error) this.#log.error(`Keeping the last good config. ${message}`);
      this.error = message;
    }
  }
}

function stampOf(file: string | null): string {
  try {
    const { ino, size, ctimeMs } = statSync(file ?? "");
    return `${ino} ${size} ${ctimeMs}`;
  } catch {
    return "unreadable";
  }
}
