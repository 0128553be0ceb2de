import { parseReference, type Reference } from "../config/repo-name.ts";
import { UserError } from "../process/user-error.ts";

/** The issue or pull request that an argument names. */
export function requireReference(text: string): Reference {
  const reference = parseReference(text);
  if (reference) return reference;
  throw new UserError(`${JSON.stringify(text)} is not an issue or a pull request.`, {
    hint: "Write it as owner/repo#N, such as acme/app#12, or give its URL.",
  });
}
