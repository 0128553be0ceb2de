import * as z from "zod";
import { type GitHub, repoVariables } from "./client.ts";

const QUERY = `query($owner: String!, $name: String!, $sha: GitObjectID!) { repository(owner: $owner, name: $name) {
  object(oid: $sha) { ... on Commit { signature { state } } } } }`;

const answer = z.object({
  repository: z.object({ object: z.object({ signature: z.object({ state: z.string() }).nullable() }) }),
});

/** GitHub's verdict on a commit's signature, such as VALID, UNSIGNED or UNKNOWN_KEY. */
export async function readSignatureState(github: GitHub, repo: string, sha: string): Promise<string> {
  const { repository } = await github.graphql(QUERY, { ...repoVariables(repo), sha }, answer);
  return repository.object.signature?.state ?? "UNSIGNED";
}
