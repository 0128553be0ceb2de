import { once } from "node:events";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";

/** A web server on loopback that answers everything, also as a proxy, and keeps all that it was sent. */
export async function mockHost(address = "127.0.0.1") {
  const host = { name: "", url: "", connections: 0, received: "" };
  const server = createServer((request, response) => request.resume().on("end", () => response.end("mock-answer")));
  server.on("connect", (_request, socket) => {
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    server.emit("connection", socket);
  });
  server.on("connection", (socket) => {
    host.connections++;
    socket.on("error", () => {}).on("data", (bytes) => (host.received += bytes));
  });
  await once(server.listen(0, address), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  host.name = `${address}:${server.address().port}`;
  host.url = `http://${host.name}`;
  return host;
}
