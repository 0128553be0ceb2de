import * as z from "zod";
import type { GitHub } from "./client.ts";
import { hasStatus } from "./errors.ts";

/** `author_association` describes a relationship and depends on who asks, so the permission itself is read. */
export async function canWrite(github: GitHub, repo: string, login: string): Promise<boolean> {
  try {
    const shape = z.object({ permission: z.string() });
    const { permission } = await github.rest(repo, "GET /collaborators/{login}/permission", { login }, shape);
    return permission === "admin" || permission === "write";
  } catch (error) {
    if (hasStatus(error, 404)) return false;
    throw error;
  }
}
