import * as z from "zod";
import { uploadsUrlOf } from "./allow-list.ts";
import { findAttachmentUrls, imageTypeOf } from "./attachments.ts";
import { type GitHub, parseReply, repoVariables } from "./client.ts";
import { GitHubError, hasStatus } from "./errors.ts";
import type { Repo } from "./poll.ts";

const REPO_ID = "query($owner: String!, $name: String!) { repository(owner: $owner, name: $name) { databaseId } }";
const repoId = z.object({ repository: z.object({ databaseId: z.number() }) });

/** Returns the address at which Markdown in that repo can show the picture. */
export async function uploadPicture(github: GitHub, repo: Repo, name: string, bytes: Buffer): Promise<string> {
  const { repository } = await github.graphql(REPO_ID, repoVariables(repo.name), repoId);
  const query = new URLSearchParams({
    name,
    content_type: `image/${imageTypeOf(bytes)?.replace("jpg", "jpeg")}`,
    repository_id: String(repository.databaseId),
  });
  const reply = await github.postBytes(`${uploadsUrlOf(github.apiUrl)}?${query}`, bytes).catch((error: unknown) => {
    if (!hasStatus(error, 403, 404)) throw error;
    throw new GitHubError("This server takes no uploads, or none with this token.", 404, error);
  });
  const { url } = parseReply(z.object({ url: z.string() }), reply);
  if (findAttachmentUrls(url, new URL(repo.url).origin)[0] === url) return url;
  throw new GitHubError("GitHub answered with an address that is not one of its uploads.", 0);
}
