import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Server, type Socket } from "node:net";

export async function listen(server: Server): Promise<number> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return (server.address() as AddressInfo).port;
}

export async function freePort() {
  const server = createServer();
  const port = await listen(server);
  await once(server.close(), "close");
  return port;
}

/**
 * A link to a server that a test can cut, and whose round trip takes latencyMs. The browser's own
 * offline switch and throttling do not reach a shared worker.
 */
export async function relay(target: string, latencyMs = 0) {
  const sockets = new Set<Socket>();
  let up = true;
  const server = createServer((near) => {
    if (!up) return near.destroy();
    const far = connect(Number(new URL(target).port), "127.0.0.1");
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from);
      // Timers of one length fire in the order in which they were set.
      const later = (pass: () => void) => setTimeout(pass, latencyMs / 2);
      from.setNoDelay();
      from.on("data", (data) => later(() => to.write(data)));
      from.on("end", () => later(() => to.end()));
      from.on("error", () => later(() => to.destroy()));
      from.on("close", () => sockets.delete(from));
    }
  }).unref();
  return {
    url: `http://127.0.0.1:${await listen(server)}`,
    cut() {
      up = false;
      for (const socket of sockets) socket.destroy();
    },
    mend() {
      up = true;
    },
  };
}
