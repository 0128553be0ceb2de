import { expect, test } from "vitest";
import { coversHost, parseHost, renderHost } from "../../src/config/hosts.ts";
import { host, memory } from "../../src/config/values.ts";

test.for([
  ["Docs.Example.COM.", "docs.example.com"],
  ["https://docs.example.com/guide?page=2", "docs.example.com"],
  ["https://git.example.com:443/", "git.example.com:443"],
  ["*.example.org", "*.example.org"],
  ["bücher.example", "xn--bcher-kva.example"],
  ["localhost:5432", "localhost:5432"],
  ["0x7f.1:5432", "127.0.0.1:5432"],
  ["[::1]:5432", "[::1]:5432"],
  ["10.0.0.7", "10.0.0.7"],
  ...["*", "*.", "a.*.org", "a b", "a.org, b.org", "a.org/path", "me@a.org", "https://me:pw@a.org", "10.0.0.0/8"].map(
    (it) => [it, null],
  ),
  ...["a.org:0", "a.org:65536", "127.0.0.1", "localhost:80", "5432", "", `${"a.".repeat(130)}org`].map((it) => [
    it,
    null,
  ]),
])("the host %j is read as %j", ([written, read]) => {
  const { data } = host.safeParse(written);
  expect(data ? renderHost(data) : null).toBe(read);
});

test.for([
  ["example.org", "example.org:8443", true],
  ["example.org", "www.example.org:443", false],
  ["example.org:443", "example.org:22", false],
  ["*.example.org", "a.b.example.org:443", true],
  ["*.example.org", "example.org:443", false],
  ["*.example.org", "badexample.org:443", false],
])("%s covers %s: %s", ([entry, asked, covers]) => {
  expect(coversHost(parseHost(entry), parseHost(asked))).toBe(covers);
});

test.for([
  ["75%", "75%"],
  ["4G", "4G"],
  ["1.5 gb", "1.5G"],
  ["512MiB", "512M"],
  ["OFF", "off"],
  [false, "off"],
  ...[4096, "4", "0%", "101%", "10M", "1.2.3G", "4G -p Foo=1", "lots"].map((it) => [it, undefined]),
])("the memory %j is read as %j", ([written, read]) => {
  expect(memory.safeParse(written).data).toBe(read);
});
