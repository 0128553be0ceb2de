import * as z from "zod";
import { BAD_BYTE } from "../text/encoding.ts";
import { parseDuration } from "./duration.ts";
import { canBeListed, type Host, parseHost } from "./hosts.ts";
import { parseRepoName } from "./repo-name.ts";
import type { Hours } from "./wall-clock.ts";

type Scalar = string | number | boolean;
type Value<T> = z.ZodType<T, Scalar>;

/** A setting with its own reader. `expected` completes "must be …", and `example` is a valid value. */
function value<T>(read: (text: string) => T | null, expected: string, example: string): Value<T> {
  return z.union([z.string(), z.number(), z.boolean()], { error: expected }).transform((input, context) => {
    const written = String(input).trim();
    // A number or a name holds no letters beyond ASCII, so a bad byte in one was a no-break space.
    const result = read(written) ?? read(written.replaceAll(BAD_BYTE, " ").trim());
    if (result === null) context.addIssue({ code: "custom", message: expected, params: { example } });
    return result ?? z.NEVER;
  });
}

function parseNumber(text: string, least: number, most: number): number | null {
  const number = /^\d+(\.\d+)?$/.test(text) ? Number(text) : Number.NaN;
  return number >= least && number <= most ? number : null;
}

export function percent(least: number, example: string): Value<number> {
  return value((text) => parseNumber(text.replace(/\s*%$/, ""), least, 100), `from ${least} to 100`, example);
}

export function wholeNumber(least: number, most: number, example: string): Value<number> {
  const read = (text: string): number | null => (/^\d+$/.test(text) ? parseNumber(text, least, most) : null);
  return value(read, `a whole number from ${least} to ${most}`, example);
}

export const dollarAmount: Value<number> = value(
  (text) => parseNumber(text.replace(/^\$\s*/, ""), 0.01, 100_000),
  "an amount of dollars from 0.01 to 100000",
  "25",
);

/** In milliseconds. The upper limit keeps it within what a timer can hold. */
export function duration(least: string, example: string): Value<number> {
  const read = (text: string): number | null => {
    const ms = parseDuration(text);
    return ms !== null && ms >= (parseDuration(least) ?? 0) && ms <= 7 * 86_400_000 ? ms : null;
  };
  return value(read, `a duration with its unit, from ${least} to 7d`, example);
}

export function text(example: string): Value<string> {
  // Curly quotes, as a phone types them, are no quotes to YAML and would become part of the value.
  return value(
    (input) => (/^$|^[“”„‘’].*[“”‘’]$/s.test(input) ? null : input),
    "text, in straight quotes or none",
    example,
  );
}

export function choice<const T extends string>(...choices: [T, ...T[]]): Value<T> {
  const read = (input: string): T | null => choices.find((option) => option === input.toLowerCase()) ?? null;
  return value(read, `one of: ${choices.join(", ")}`, choices[0]).meta({ examples: choices });
}

export const flag: Value<boolean> = value(
  (input) => (/^(true|yes|on)$/i.test(input) ? true : /^(false|no|off)$/i.test(input) ? false : null),
  "true or false",
  "true",
);

export const repoName: Value<string> = value(parseRepoName, "a repository, as owner/repo or its URL", "acme/app");

export const login: Value<string> = value(
  (input) => /^@?([\w-]+(?:\[bot\])?)$/.exec(input)?.[1] ?? null,
  "a GitHub login",
  "octocat",
);

export const variableName: Value<string> = value(
  (input) => (/^[A-Za-z_]\w*$/.test(input) ? input : null),
  "the name of an environment variable",
  "NPM_TOKEN",
);

export const variableValue: Value<string> = z.union([z.string(), z.number(), z.boolean()], "text").transform(String);

export const branchName: Value<string> = value(
  (input) => (/^[-/.]|[\s~^:?*[\\]|\.\.|@\{|\/\/|[/.]$|\.lock$|^ralph\//.test(input) ? null : input || null),
  "a branch name outside ralph/",
  "develop",
);

export function url(example: string): Value<string> {
  const read = (input: string): string | null => (/^https?:\/\/./i.test(input) && URL.canParse(input) ? input : null);
  return value(read, "an http or https URL", example);
}

export const host: Value<Host> = value(
  (input) => {
    // A port alone would be read as an address.
    const parsed = /^\d+$/.test(input) ? null : parseHost(input);
    return parsed && canBeListed(parsed) ? parsed : null;
  },
  'a host such as docs.example.com or "*.example.org", or 127.0.0.1 with a port from 1024',
  '[docs.example.com, "*.example.org", 127.0.0.1:5432]',
);

/** As systemd writes it, or "off". */
export const memory: Value<string> = value(parseMemory, "a share of the memory, a size from 100M, or off", "4G");

function parseMemory(input: string): string | null {
  if (/^(off|false|no)$/i.test(input)) return "off";
  const [, digits = "", unit = ""] = /^([\d.]+)\s*(%|[MGT])(?:(?<!%)i?B)?$/i.exec(input) ?? [];
  if (unit === "%") return parseNumber(digits, 1, 100) === null ? null : `${Math.round(Number(digits))}%`;
  const megabytes = Number(digits) * 1024 ** "MGT".indexOf(unit.toUpperCase());
  return megabytes >= 100 && megabytes <= 2 ** 30 ? `${Number(digits)}${unit.toUpperCase()}` : null;
}

export const ntfyTopic: Value<string> = value(
  (input) => (/^(https?:\/\/|(?!.*:\/\/))\S+$/i.test(input) ? input : null),
  "a topic without spaces, or its URL",
  "https://ntfy.sh/my-topic",
);

export const timezone: Value<string> = value(
  (input) => {
    try {
      return new Intl.DateTimeFormat("en", { timeZone: input }).resolvedOptions().timeZone;
    } catch {
      return null;
    }
  },
  "an IANA time zone",
  "Europe/Berlin",
);

export const hours: Value<Hours> = value(parseHours, "a range of times, always or never", '"18:00-06:00"');

/** Any dash, or "to". In a file that was not saved as UTF-8, a dash is a bad byte between two times. */
const RANGE_MARK = /[-‐‑‒–—−]|\bto\b|(?<=[\dm])[\s\ufffd]*\ufffd[\s\ufffd]*(?=\d)/;

function parseHours(input: string): Hours | null {
  const word = input.toLowerCase();
  if (word === "always" || word === "never") return { kind: word };
  const [start = null, end = null, ...more] = word
    .split(RANGE_MARK)
    .map((time) => parseTime(time.replaceAll(BAD_BYTE, " ").trim()));
  if (start === null || end === null || more.length > 0) return null;
  return start < 1440 && end <= 1440 && start !== end ? { kind: "range", start, end: end % 1440 } : null;
}

/** `18:00`, `6pm` or `6:30 pm`. A bare `6` could be morning or evening. */
function parseTime(text: string): number | null {
  const [, hour, minute, half] = /^(\d\d?)(?:[:.]([0-5]\d))?\s*(am|pm)?$/.exec(text) ?? [];
  if (!half) return minute ? Number(hour) * 60 + Number(minute) : null;
  if (Number(hour) < 1 || Number(hour) > 12) return null;
  return ((Number(hour) % 12) + (half === "pm" ? 12 : 0)) * 60 + Number(minute ?? 0);
}

/** A list, or the single item that people write in its place. */
export function list<T>(item: Value<T>): z.ZodType<T[], Scalar | Scalar[]> {
  const scalar = z.union([z.string(), z.number(), z.boolean()]);
  return z
    .union([scalar, z.array(scalar)], { error: "a list of plain values" })
    .transform((input) => (Array.isArray(input) ? input : [input]))
    .pipe(z.array(item));
}
