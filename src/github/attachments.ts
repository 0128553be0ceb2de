import * as z from "zod";
import { sendRequest } from "../system/http.ts";
import type { Environment } from "../system/program.ts";
import { type GitHub, parseReply } from "./client.ts";
import { bestEffort } from "./errors.ts";
import { readNodes } from "./paging.ts";

export const attachmentSchema = z.object({
  url: z.string(),
  /** The id of the issue or comment that shows it. */
  source: z.string(),
});
export type Attachment = z.infer<typeof attachmentSchema>;

type Download = { kind: "image"; bytes: Buffer; extension: string } | { kind: "failed"; why: string; status?: number };

interface Site {
  /** Where the repo's pages are: https://github.com, or the GitHub Enterprise host. */
  origin: string;
  /** Null if the pictures are public. */
  token: string | null;
}

/** GitHub's own limit. */
export const MOST_IMAGE_BYTES = 10 * 1024 * 1024;
const MOST_REDIRECTS = 3;
const TIMEOUT_MS = 30_000;
const ASSET_PATH = /^\/(user-attachments\/assets|[\w.-]+\/[\w.-]+\/assets\/\d+|storage\/user\/\d+\/files)\/[\w-]+$/;
const IMAGE_HOST = /^https:\/\/(private-)?user-images\.githubusercontent\.com$/;
const STORAGE_HOST = /^https:\/\/([\w-]+\.githubusercontent\.com|github-production-[\w-]+\.s3\.amazonaws\.com)$/;
const SIGNATURES: [extension: string, start: RegExp][] = [
  ["png", /^89504e470d0a1a0a/],
  ["jpg", /^ffd8ff/],
  ["gif", /^474946383[79]61/],
  ["webp", /^52494646.{8}57454250/],
];

/** The addresses in `text` at which the GitHub at `origin` keeps uploads. */
export function findAttachmentUrls(text: string, origin: string): string[] {
  const addresses = (text.match(/https?:\/\/[^\s"'<>()[\]`*|]+/g) ?? []).map((it) => it.replace(/[.,;:!?]+$/, ""));
  return addresses.filter((address) => {
    const url = URL.canParse(address) ? new URL(address) : null;
    return url !== null && !url.username && !url.password && (takesToken(url, origin) || isOnImageHost(url, origin));
  });
}

function takesToken(url: URL, origin: string): boolean {
  // GitHub Enterprise with subdomain isolation serves uploads from `media`.
  if (url.origin === origin.replace("//", "//media.")) return /^\/user\/\d+\/files\/[\w-]+$/.test(url.pathname);
  return url.origin === origin && ASSET_PATH.test(url.pathname);
}

function isOnImageHost(url: URL, origin: string): boolean {
  return origin === "https://github.com" && IMAGE_HOST.test(url.origin);
}

/** A fine-grained token is refused at the upload's own address, but the rendered text has a signed one. */
export async function downloadAttachment(
  github: GitHub,
  { url, source }: Attachment,
  site: Site,
  signal: AbortSignal,
): Promise<Download> {
  const direct = await downloadImage(url, site, github.env, signal);
  if (direct.kind === "image" || !site.token || ![401, 403, 404].includes(direct.status ?? 0)) return direct;
  const [node] = (await bestEffort(readNodes(github, [source], 1, () => "... on Comment { bodyHTML }"))) ?? [];
  const html = node ? parseReply(z.object({ bodyHTML: z.string().default("") }), node).bodyHTML : "";
  const id = new URL(url).pathname.split("/").at(-1) ?? "";
  const signed = findAttachmentUrls(html.replaceAll("&amp;", "&"), site.origin).find(
    (address) => address !== url && new URL(address).pathname.includes(id),
  );
  return signed ? downloadImage(signed, { ...site, token: null }, github.env, signal) : direct;
}

async function downloadImage(
  address: string,
  { origin, token }: Site,
  env: Environment,
  stop: AbortSignal,
): Promise<Download> {
  const signal = AbortSignal.any([stop, AbortSignal.timeout(TIMEOUT_MS)]);
  try {
    let url = new URL(address);
    for (let hops = 0; hops <= MOST_REDIRECTS; hops++) {
      if (!mayVisit(url, origin)) return failed("it leads away from GitHub");
      const headers = {
        "user-agent": "ralph-nightly",
        ...(token && takesToken(url, origin) && { authorization: `token ${token}` }),
      };
      const response = await sendRequest({ method: "GET", url: url.href, headers }, env, signal);
      const { status, body } = response;
      if (status === 200) return await readImage(body ?? []);
      await body?.cancel();
      const location = response.headers.get("location");
      if (!location) return { kind: "failed", why: `GitHub answered ${status}`, status };
      url = new URL(location, url);
    }
    return failed("it is redirected too often");
  } catch {
    stop.throwIfAborted();
    return failed("GitHub did not answer");
  }
}

function mayVisit(url: URL, origin: string): boolean {
  const { protocol, host } = new URL(origin);
  const isOwn = url.protocol === protocol && (url.host === host || url.host.endsWith(`.${host}`));
  return isOwn || STORAGE_HOST.test(url.origin);
}

/** The extension for a picture, or undefined for anything else. Its first bytes decide, whatever it is called. */
export function imageTypeOf(bytes: Buffer): string | undefined {
  return SIGNATURES.find(([, start]) => start.test(bytes.toString("hex", 0, 12)))?.[0];
}

async function readImage(body: AsyncIterable<Uint8Array> | []): Promise<Download> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body) {
    size += chunk.length;
    if (size > MOST_IMAGE_BYTES) return failed("it is larger than 10 MB");
    chunks.push(chunk);
  }
  const bytes = Buffer.concat(chunks);
  const extension = imageTypeOf(bytes);
  return extension ? { kind: "image", bytes, extension } : failed("it is not a PNG, JPEG, GIF or WebP picture");
}

function failed(why: string): Download {
  return { kind: "failed", why };
}
