import { createHash } from "node:crypto";

/** The first digits of a SHA-256. They are stored in posts and file names, so a caller's `length` must never change. */
export function fingerprint(content: string | Buffer, length: number): string {
  return createHash("sha256").update(content).digest("hex").slice(0, length);
}
