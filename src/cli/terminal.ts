import { Secrets } from "../process/secrets.ts";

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
