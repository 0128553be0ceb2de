import { pathsFor } from "../config/paths.ts";
import { explainStorageError } from "../store/storage-error.ts";
import { errorCode, UserError } from "../system/user-error.ts";
import { terminalText } from "../text/plain-text.ts";
import { secrets } from "./terminal.ts";

/** The one place where an error becomes a message, a next step and an exit code. */
export function reportFailure(error: unknown): number {
  if (errorCode(error)?.startsWith("commander.help")) return 0;
  const known = error instanceof UserError ? error : explainStorageError(error, pathsFor(process.env));
  const text = known
    ? `${known.message}\n${known.hint}`
    : `unexpected failure. This is a bug in ralph.\n${error instanceof Error ? error.stack : String(error)}`;
  process.stderr.write(`ralph: ${terminalText(secrets.redact(text))}\n`);
  return known?.exitCode ?? 1;
}
