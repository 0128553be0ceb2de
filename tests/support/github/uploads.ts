// The endpoint behind `gh --attach`. It is not in GitHub's OpenAPI description.
import { randomUUID } from "node:crypto";
import { errorReply, type Incoming, jsonReply, type Prepared, type Reply } from "./exchange.ts";
import { can } from "./world/access.ts";
import type { World } from "./world/world.ts";

const PATH = "/api/uploads/user-attachments/assets";
const MOST_BYTES = 10 * 1024 * 1024;
const TYPES = ["png", "jpeg", "gif", "webp", "svg+xml"].map((type) => `image/${type}`);

/** On github.com it has a host of its own. The stand-in has one host, so it is where Enterprise Server keeps other uploads. */
export function prepareUpload(world: World, { method, url, caller, body }: Incoming): Prepared | undefined {
  if (method !== "POST" || url.pathname !== PATH) return undefined;
  function perform(): Reply {
    const { name, content_type: type, repository_id: id } = Object.fromEntries(url.searchParams);
    const repo = world.repos.find((it) => it.id === Number(id));
    if (!caller) return errorReply(401, "Bad credentials");
    const isOffered = !world.switches.oldSchema && caller.user.type !== "Bot";
    if (!isOffered || !repo || !can(repo, caller.user, "write")) return errorReply(404, "Not Found");
    if (!name || !TYPES.includes(type) || body.length > MOST_BYTES) return errorReply(422, "Validation Failed");
    const address = `${world.origin}/user-attachments/assets/${randomUUID()}`;
    world.uploads.push({ url: address, type, bytes: body });
    return jsonReply(201, { url: address });
  }
  return { kind: "rest", path: PATH, route: "POST /user-attachments/assets", body: undefined, write: true, perform };
}
