// What issues, comments and reviews have in common.
import { associationOf } from "../world/access.ts";
import type { Label, Post, Reaction, Repo, User } from "../world/model.ts";
import { type Order, ordered, type Sight, type View } from "./resolve.ts";

export const REACTIONS: Record<string, string> = {
  ...{ THUMBS_UP: "+1", THUMBS_DOWN: "-1", LAUGH: "laugh", HOORAY: "hooray" },
  ...{ CONFUSED: "confused", HEART: "heart", ROCKET: "rocket", EYES: "eyes" },
};

/** Null for a deleted account. A bot loses its `[bot]`, so only `__typename` tells it from a person. */
export function actorView({ world }: Sight, user: User | null | undefined): View | null {
  if (!user || user.deleted) return null;
  const login = user.login.replace(/\[bot\]$/, "");
  const url = `${world.origin}/${user.type === "Bot" ? "apps/" : ""}${login}`;
  return { __typename: user.type, id: user.nodeId, databaseId: user.id, login, url, name: null, email: "" };
}

export function labelView({ nodeId, name, color, description }: Label): View {
  return {
    __typename: "Label",
    id: nodeId,
    name,
    color,
    description,
    isDefault: false,
    isArchived: false,
    archivedAt: null,
  };
}

export function reactionView(sight: Sight, { id, nodeId, user, content, createdAt }: Reaction): View {
  const name = Object.keys(REACTIONS).find((key) => REACTIONS[key] === content);
  return {
    id: nodeId,
    databaseId: id,
    content: name,
    createdAt,
    user: user.type === "User" ? actorView(sight, user) : null,
  };
}

function reactionFields(sight: Sight, post: Post): View {
  const having = (content?: string) => post.reactions.filter((each) => !content || each.content === REACTIONS[content]);
  const viewerHasReacted = (content?: string) => having(content).some(({ user }) => user === sight.caller.user);
  return {
    reactions: ({ content, orderBy }: { content?: string; orderBy?: Order }) => ({
      items: ordered(having(content), orderBy).map((each) => reactionView(sight, each)),
      viewerHasReacted: viewerHasReacted(content),
    }),
    reactionGroups: () =>
      Object.keys(REACTIONS).map((content) => {
        const reactors = having(content).flatMap(({ user }) => actorView(sight, user) ?? []);
        const createdAt = having(content)[0]?.createdAt ?? null;
        return { content, createdAt, reactors, users: reactors, viewerHasReacted: viewerHasReacted(content) };
      }),
  };
}

export function postFields(sight: Sight, repo: Repo, post: Post): View {
  const latest = post.edits.at(-1);
  return {
    id: post.nodeId,
    databaseId: post.id < 2 ** 31 ? post.id : null,
    fullDatabaseId: String(post.id),
    body: post.body,
    createdAt: post.createdAt,
    publishedAt: post.createdAt,
    updatedAt: post.updatedAt,
    author: () => actorView(sight, post.author),
    authorAssociation: associationOf(repo, post.author),
    viewerDidAuthor: post.author === sight.caller.user,
    editor: () => actorView(sight, latest?.editor),
    lastEditedAt: latest?.editedAt ?? null,
    includesCreatedEdit: latest !== undefined,
    // Newest first, and `diff` is the whole text of that revision.
    userContentEdits: () =>
      post.edits.toReversed().map(({ nodeId, editor, body, editedAt }) => ({
        ...{ id: nodeId, editor: actorView(sight, editor), diff: body },
        ...{ editedAt, createdAt: editedAt, updatedAt: editedAt, deletedAt: body === null ? editedAt : null },
      })),
    isMinimized: post.minimizedReason !== null,
    minimizedReason: post.minimizedReason,
    ...reactionFields(sight, post),
  };
}
