import { configFromText } from "../../src/config/load-config.ts";
import { UserError } from "../../src/system/user-error.ts";

export const read = (text: string, repos: string[] = []) =>
  configFromText(text, "/etc/ralph/config.yaml", { env: { HOME: "/home/owner" }, cwd: "/", repos });

/** The message and the fix, as the owner sees them. */
export function mistakeIn(text: string, repos: string[] = []): string {
  try {
    read(text, repos);
  } catch (error) {
    if (error instanceof UserError) return `${error.message} ${error.hint}`;
    throw error;
  }
  throw new Error("The config was accepted.");
}
