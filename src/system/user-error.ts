/** A problem the owner can mend. It is printed as its cause and its fix, with no stack trace. */
export class UserError extends Error {
  readonly hint: string;
  /** 2 for bad usage or configuration, 1 for any other failure. */
  readonly exitCode: 1 | 2;

  constructor(message: string, options: { hint: string; exitCode?: 1 | 2; cause?: unknown }) {
    super(message, { cause: options.cause });
    this.name = "UserError";
    this.hint = options.hint;
    this.exitCode = options.exitCode ?? 2;
  }
}

/** Any thrown value as text, with the fix when it has one. */
export function describeError(error: unknown): string {
  if (error instanceof UserError) return `${error.message} ${error.hint}`;
  return error instanceof Error ? error.message : String(error);
}

/** The `code` that Node and SQLite put on their errors, such as ENOENT. */
export function errorCode(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
}
