// Runs inside a sandbox that has no network. Each argument is a Unix socket named PORT.sock, on which ralph listens.
// The bridge opens that port on the sandbox's own loopback, and passes each connection on to the socket.
const { once } = require("node:events");
const { closeSync, writeSync } = require("node:fs");
const { connect, createServer } = require("node:net");
const { basename } = require("node:path");
const { pipeline } = require("node:stream");

// Under its own name, it outlives the `pkill node` with which an agent stops a dev server.
process.title = "ralph-bridge";

/** @param {string} path @param {string} address @returns {Promise<unknown>} */
function listen(path, address) {
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (inside) => {
    const outside = connect({ path, allowHalfOpen: true });
    pipeline(inside, outside, () => {});
    pipeline(outside, inside, () => {});
  });
  return once(server.listen(Number(basename(path, ".sock")), address), "listening");
}

// Not every machine has IPv6.
const listening = process.argv
  .slice(1)
  .flatMap((path) => [listen(path, "127.0.0.1"), listen(path, "::1").catch(() => {})]);
Promise.all(listening).then(
  () => {
    // The shell that started the bridge waits for the end of this output.
    writeSync(1, "ready");
    closeSync(1);
  },
  (error) => {
    writeSync(1, error.message);
    process.exit(1);
  },
);
