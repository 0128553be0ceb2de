import { existsSync, mkdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { readConfigFile, withPlainSpaces } from "../../config/load-config.ts";
import { parseConfig } from "../../config/parse-config.ts";
import { writeAtomically } from "../../system/files.ts";
import { packageFile } from "../../system/package-files.ts";
import { describeError, UserError } from "../../system/user-error.ts";
import { BAD_BYTE } from "../../text/encoding.ts";
import { type Additions, renderExtendedConfig, renderNewConfig } from "./render-config.ts";

/** The text that the file would have with the additions. It throws if that is no valid config. */
export function draftConfig(file: string, additions: Additions): string {
  const example = readFileSync(packageFile("config/config.example.yaml"), "utf8");
  const existing = existsSync(file) ? withPlainSpaces(readConfigFile(file)) : "";
  // A mistake that is there already is told with its own line.
  parseConfig(existing, file);
  const text = existing.trim()
    ? renderExtendedConfig(existing, additions)
    : renderNewConfig(additions, example, packageFile("config/config.schema.json"));
  parseConfig(text, file);
  return text;
}

/** Throws if the file has bad bytes, which writing it back would lose for good. */
export function checkRewritable(file: string): void {
  const line = existsSync(file)
    ? readConfigFile(file)
        .split("\n")
        .findIndex((text) => text.includes(BAD_BYTE))
    : -1;
  if (line < 0) return;
  throw new UserError(`${file}:${line + 1} has a character that is not UTF-8, so ralph cannot add to the file.`, {
    hint: "Save it as UTF-8, then run `ralph init` again. Nothing was written.",
  });
}

/** A new file is the owner's alone. One that exists keeps its mode, and a link to it, as from dotfiles, stays a link. */
export function writePrivately(file: string, text: string): void {
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    if (existsSync(file)) writeAtomically(realpathSync(file), text, statSync(file).mode & 0o777);
    else writeAtomically(file, text, 0o600);
  } catch (error) {
    throw new UserError(`${file} cannot be written (${describeError(error)}).`, {
      hint: "Make its folder writable, then run `ralph init` again.",
      exitCode: 1,
    });
  }
}
