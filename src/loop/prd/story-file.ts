import { existsSync, lstatSync, realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { writeAtomically } from "../../system/files.ts";
import { fingerprint } from "../../system/fingerprint.ts";
import { UserError } from "../../system/user-error.ts";
import { applyEdits } from "../../text/encoding.ts";
import { oneLine, renderSome } from "../../text/plain-text.ts";
import type { Story as ShownStory, Verdict } from "../core/task.ts";
import { readCurrentTag } from "./current-tag.ts";
import { parsePrd } from "./parse-prd.ts";
import { planChanges } from "./plan-changes.ts";
import { planOrder } from "./plan-order.ts";
import { isOpen, type Prd, type Story, storyName } from "./prd.ts";
import { type PrdCopy, readPrd, readPrdBytes, readPrdIfValid, rewriteFile, unlessRefused } from "./prd-file.ts";

/** A file of stories that the agent edits, and its last good copy. */
export class StoryFile {
  readonly path: string;
  readonly #savedPath: string;
  /** Read once, so that an agent who changes the tag does not change what counts as done. */
  readonly #currentTag: string | null;
  #good: PrdCopy;
  /** The stories that the latest iteration finished. */
  #finished: Story[] = [];
  #hasJudged = false;

  /** The copy is kept in `copies`, outside the checkout, so that it outlives ralph and anything the agent deletes. */
  constructor(named: string, copies: string) {
    const path = existsSync(named) ? realpathSync(named) : named;
    this.path = path;
    this.#savedPath = join(copies, fingerprint(path, 16), basename(path));
    this.#currentTag = readCurrentTag(path);
    try {
      this.#good = readPrd(path, path, this.#currentTag);
    } catch (error) {
      if (!(error instanceof UserError) || !existsSync(this.#savedPath)) throw error;
      const branch = existsSync(path) ? null : this.readSaved()?.prd.branchName;
      const hint = branch ? `The last loop on it ran on the branch ${oneLine(branch)}: switch to that.` : error.hint;
      throw new UserError(error.message, { hint: `${hint}\nThe last good copy is ${this.#savedPath}` });
    }
  }

  get prd(): Prd {
    return this.#good.prd;
  }

  /** As the previous loop on this file left it. */
  readSaved(): PrdCopy | null {
    return readPrdIfValid(this.#savedPath, this.#currentTag);
  }

  /** After a change of branch: that branch's version says where the work stands, unless it is another PRD or none. */
  followCheckout(): void {
    const there = readPrdIfValid(this.path, this.#currentTag);
    if (there?.prd.branchName === this.prd.branchName) this.#good = there;
    else rewriteFile(this.path, this.#good.bytes);
  }

  /** Takes in what an iteration did to the file, or undoes it. */
  judge(claimsComplete: boolean): Verdict {
    refuseLinkedFolder(dirname(this.path));
    const damage = this.#review();
    const open = this.prd.stories.filter(isOpen);
    const warnings = damage ? [this.#restore(damage)] : [];
    if (!this.#hasJudged) warnings.push(...this.#lostSinceLastLoop());
    this.#hasJudged = true;
    if (claimsComplete && open.length > 0)
      warnings.push(`The agent said that all is done, but still open: ${renderStories(open)}.`);
    const dropped = this.prd.stories.filter(({ state }) => state === "dropped");
    if (open.length === 0 && dropped.length > 0)
      warnings.push(
        `Not built, because the file has them as optional, skipped, cancelled or deferred: ${renderStories(dropped)}.`,
      );
    writeAtomically(this.#savedPath, this.#good.bytes, 0o600);
    return { complete: open.length === 0, verify: this.#finished.length > 0, warnings };
  }

  /** Opens the stories that were just finished. With none open and none just finished, the last has to answer for it. */
  reopenFinished(): Story[] {
    refuseLinkedFolder(dirname(this.path));
    const { stories } = this.prd;
    const last = stories.some(isOpen) ? [] : stories.filter(({ state }) => state === "done").slice(-1);
    const failed = this.#finished.length > 0 ? this.#finished : last;
    if (failed.length === 0) return [];
    const bytes = applyEdits(
      this.#good.bytes,
      failed.flatMap(({ reopen }) => reopen),
    );
    this.#good = { bytes, prd: parsePrd(bytes, this.path, this.#currentTag) };
    this.#finished = [];
    rewriteFile(this.path, bytes);
    writeAtomically(this.#savedPath, bytes, 0o600);
    return failed;
  }

  shown(): ShownStory[] {
    const { queue, stuck } = planOrder(this.prd.stories);
    return this.prd.stories
      .filter(({ state }) => state !== "dropped")
      .map((story, index) => ({
        id: oneLine(story.id ?? String(index + 1)),
        title: oneLine(story.title),
        state: story === (queue[0] ?? stuck[0]) ? "current" : isOpen(story) ? "open" : "done",
      }));
  }

  /** Accepts the file as it is now, or says what is wrong with it. */
  #review(): string | null {
    this.#finished = [];
    if (this.#isReplaced()) return `${basename(this.path)} is no longer a plain file.`;
    try {
      const current = readPrd(this.path, basename(this.path), this.#currentTag);
      const lostTags = (this.prd.tag?.others ?? []).filter((name) => !current.prd.tag?.others.includes(name));
      if (lostTags.length > 0) return `Other tags were removed: ${renderSome(lostTags.map(oneLine), 5)}.`;
      const { lost, finished } = planChanges(this.prd.stories, current.prd.stories);
      if (lost.length > 0) return `Open stories were removed or cancelled: ${renderStories(lost)}.`;
      [this.#good, this.#finished] = [current, finished];
      return null;
    } catch (error) {
      if (error instanceof UserError) return oneLine(error.message).replace(/\.?$/, ".");
      throw error;
    }
  }

  /** Between loops the person may remove stories, but so may an agent whose loop was killed before it could look. */
  #lostSinceLastLoop(): string[] {
    const saved = this.readSaved();
    if (!saved || saved.prd.branchName !== this.prd.branchName) return [];
    const { lost } = planChanges(saved.prd.stories, this.prd.stories);
    if (lost.length === 0) return [];
    return [
      `Open stories were removed or cancelled since the last loop: ${renderStories(lost)}. They are still in ${this.#keep(saved.bytes, "earlier")}`,
    ];
  }

  #keep(bytes: Buffer, kind: "earlier" | "rejected"): string {
    const file = `${this.#savedPath}.${kind}-${fingerprint(bytes, 8)}`;
    writeAtomically(file, bytes, 0o600);
    return file;
  }

  /** ralph reads outside the agent's sandbox, so it follows no link that is put in the file's place. */
  #isReplaced(): boolean {
    return lstatSync(this.path, { throwIfNoEntry: false })?.isFile() === false;
  }

  /** The edit may have been the person's, so what is overwritten is kept. */
  #restore(damage: string): string {
    const rejected = this.#isReplaced() ? null : unlessRefused(() => readPrdBytes(this.path));
    const kept = rejected && this.#keep(rejected, "rejected");
    rewriteFile(this.path, this.#good.bytes);
    return `${damage} The last good copy of ${basename(this.path)} is restored.${kept ? ` The other is now ${kept}` : ""}`;
  }
}

export function renderStories(stories: readonly Story[]): string {
  const names = stories.map((story) => oneLine(story.id ?? storyName(story)).slice(0, 60));
  return renderSome(names, 5);
}

/** `folder` was a real path when the loop began. */
function refuseLinkedFolder(folder: string): void {
  if (!existsSync(folder)) refuseLinkedFolder(dirname(folder));
  else if (realpathSync(folder) !== folder) {
    throw new UserError(`${folder} now leads to another folder, and ralph would write there.`, {
      hint: "Put the folder back in place of the link, and start the loop again.",
    });
  }
}
