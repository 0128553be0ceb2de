import { generateKeyPairSync, sign } from "node:crypto";

const HOSTS = ["api.anthropic.com", "platform.claude.com", "console.anthropic.com", "claude.ai"];

// Node can sign but cannot write a certificate, and this much DER is all that one takes.
function der(tag: number, ...parts: Buffer[]): Buffer {
  const body = Buffer.concat(parts);
  const { length } = body;
  const size = length < 128 ? [length] : length < 256 ? [0x81, length] : [0x82, length >> 8, length & 255];
  return Buffer.concat([Buffer.from([tag, ...size]), body]);
}
const sequence = (...parts: Buffer[]) => der(0x30, ...parts);
const hex = (tag: number, digits: string) => der(tag, Buffer.from(digits, "hex"));
const ascii = (tag: number, text: string) => der(tag, Buffer.from(text));

/** A self-signed certificate, by default for Anthropic's hosts, whose key never leaves this process. */
export function makeCertificate(hosts = HOSTS): { key: string; cert: string } {
  const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const ecdsaWithSha256 = sequence(hex(6, "2a8648ce3d040302"));
  const name = sequence(der(0x31, sequence(hex(6, "550403"), ascii(12, "scripted model"))));
  const alternativeNames = sequence(hex(6, "551d11"), der(4, sequence(...hosts.map((host) => ascii(0x82, host)))));
  const isAuthority = sequence(hex(6, "551d13"), der(4, sequence(hex(1, "ff"))));
  const signed = sequence(
    der(0xa0, hex(2, "02")),
    hex(2, "01"),
    ecdsaWithSha256,
    name,
    sequence(ascii(0x17, "200101000000Z"), ascii(0x17, "491231000000Z")),
    name,
    publicKey.export({ type: "spki", format: "der" }),
    der(0xa3, sequence(alternativeNames, isAuthority)),
  );
  const whole = sequence(signed, ecdsaWithSha256, der(3, Buffer.from([0]), sign("sha256", signed, privateKey)));
  const lines = whole.toString("base64").match(/.{1,64}/g) ?? [];
  return {
    key: privateKey.export({ type: "pkcs8", format: "pem" }) as string,
    cert: ["-----BEGIN CERTIFICATE-----", ...lines, "-----END CERTIFICATE-----", ""].join("\n"),
  };
}
