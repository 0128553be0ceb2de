// The agent's screenshots, on their way from its workspace to the pull request.

import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join, relative, resolve } from "node:path";
import type { Report } from "../../agent/api/report.ts";
import { imageTypeOf, MOST_IMAGE_BYTES } from "../../github/attachments.ts";
import { uploadPicture } from "../../github/uploads.ts";
import { MOST_PICTURES, picturesOf } from "../../model/claims.ts";
import type { Job, Picture } from "../../model/job.ts";
import { findSecretInText } from "../../system/secrets.ts";
import { describeError } from "../../system/user-error.ts";
import { count } from "../../text/plain-text.ts";
import type { Workspace } from "../../workspace/record.ts";
import type { RepoRuntime } from "../../workspace/repo-runtime.ts";
import { readRegularFile, statInside } from "../../workspace/untrusted-files.ts";

const FOLDER = "pictures";

/** Beside the checkout, so that no `git add` picks a picture up. */
export function makePictureFolder({ dir }: Workspace): string {
  mkdirSync(join(dir, FOLDER), { recursive: true, mode: 0o700 });
  return join(dir, FOLDER);
}

/** Copies the pictures that a report names to the logs, since the workspace is gone before they are uploaded. */
export function savePictures(named: NonNullable<Report["pictures"]>, { dir }: Workspace, repo: RepoRuntime): Picture[] {
  const saved = named.slice(0, MOST_PICTURES).map(({ file, caption: given }, index): Picture => {
    const caption = given.trim() || basename(file);
    const image = readImage(dir, file, repo);
    if ("problem" in image) return { kind: "failed", caption, ...image };
    const copy = join(repo.logs, `${basename(dir)}-picture-${index + 1}.${image.extension}`);
    writeFileSync(copy, image.bytes, { mode: 0o600 });
    return { kind: "saved", caption, file: copy };
  });
  if (named.length <= MOST_PICTURES) return saved;
  const caption = count(named.length - MOST_PICTURES, "more picture");
  return [...saved, { kind: "failed", caption, problem: `ralph shows at most ${MOST_PICTURES}.` }];
}

function readImage(
  dir: string,
  file: string,
  { secrets }: RepoRuntime,
): { bytes: Buffer; extension: string } | { problem: string } {
  const path = relative(dir, resolve(dir, FOLDER, file));
  const stats = path.startsWith(`${FOLDER}/`) ? statInside(dir, path) : null;
  if (!stats?.isFile()) return { problem: "It is not a file in the folder for pictures." };
  const bytes = readRegularFile(dir, path, MOST_IMAGE_BYTES);
  if (!bytes) return { problem: "It is larger than 10 MB, or cannot be read." };
  const extension = imageTypeOf(bytes);
  if (!extension) return { problem: "It is not a PNG, JPEG, GIF or WebP picture." };
  return findSecretInText(bytes.toString("latin1"), secrets) ? { problem: "It holds a secret." } : { bytes, extension };
}

/** Best effort: a picture that cannot be uploaded is named in the pull request, with the reason. */
export async function withUploadedPictures(job: Job, repo: RepoRuntime): Promise<Job> {
  const before = picturesOf(job);
  const pictures: Picture[] = [];
  for (const picture of before) pictures.push(picture.kind === "saved" ? await upload(picture, repo) : picture);
  return { ...job, sessions: job.sessions.map((it) => (it.pictures === before ? { ...it, pictures } : it)) };
}

async function upload({ caption, file }: Extract<Picture, { kind: "saved" }>, repo: RepoRuntime): Promise<Picture> {
  try {
    const url = await uploadPicture(repo.github, repo, basename(file), readFileSync(file));
    return { kind: "uploaded", caption, url };
  } catch (error) {
    // The stage is repeated at the next start.
    if (repo.signal.aborted) throw error;
    return { kind: "failed", caption, problem: `The upload failed. ${repo.secrets.redact(describeError(error))}` };
  }
}
