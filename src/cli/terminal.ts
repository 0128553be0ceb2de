import { writeSync } from "node:fs";
import { Secrets } from "../system/secrets.ts";

/** Every token this process has learnt. Whatever is printed passes through it. */
export const secrets: Secrets = new Secrets("[secret withheld by ralph]");

export function hasColour(stream: NodeJS.WriteStream): boolean {
  return stream.isTTY === true && !process.env.NO_COLOR && process.env.TERM !== "dumb";
}

/** Data goes to stdout; progress goes to the log. */
export function print(text: string): void {
  process.stdout.write(`${secrets.redact(text)}\n`);
}

export function printJson(value: unknown): void {
  print(JSON.stringify(value));
}

/** For the commands that must be quick: opening `process.stdout` loads all of Node's streams and sockets. */
export function printDirectly(line: string): void {
  let rest = Buffer.from(`${line}\n`);
  try {
    while (rest.length > 0) rest = rest.subarray(writeSync(1, rest));
  } catch {
    // A pipe that is full and will not block needs the stream after all.
    process.stdout.on("error", () => {}).write(rest);
  }
}
