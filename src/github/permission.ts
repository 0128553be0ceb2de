import * as z from "zod";
import type { GitHub } from "./client.ts";
import { parseReply, repoParameters } from "./client.ts";
import { hasStatus } from "./errors.ts";

/** `author_association` describes a relationship and depends on who asks, so the permission itself is read. */
export async function canWrite(github: GitHub, repo: string, login: string): Promise<boolean> {
  try {
    const { data } = await github.rest.repos.getCollaboratorPermissionLevel({
      ...repoParameters(repo),
      username: login,
    });
    const { permission } = parseReply(z.object({ permission: z.string() }), data);
    return permission === "admin" || permission === "write";
  } catch (error) {
    if (hasStatus(error, 404)) return false;
    throw error;
  }
}
