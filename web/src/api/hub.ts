// The worker that holds the one event stream for all tabs. Over HTTP/1.1 a browser
// opens six connections to a host, so a stream for each tab would starve the seventh.
import { createParser } from "eventsource-parser";
import type { Frame } from "./types";

export type ToHub = { type: "watch"; api: string; sessionId?: string } | { type: "leave" } | { type: "retry" };
export type FromHub =
  | { type: "open"; resumed: boolean }
  | { type: "lost" }
  | { type: "unauthorized" }
  | { type: "frames"; frames: Frame[] };

type Tab = Pick<MessagePort, "postMessage" | "onmessage">;

/** The server sends a heartbeat well within this, so silence means a dead link. */
const silenceMs = 45_000;
const longestRetryMs = 5000;

const watching = new Map<Tab, string | undefined>();
let api = "";
let lastEventId = "";
let state: FromHub | undefined;
let failures = 0;
let connection: AbortController | undefined;
let timer: ReturnType<typeof setTimeout> | undefined;

function announce(next: FromHub) {
  state = next;
  for (const tab of watching.keys()) tab.postMessage(next);
}

function distribute(frames: Frame[]) {
  for (const [tab, sessionId] of watching) {
    const own = frames.filter((f) => !f.sessionId || f.sessionId === sessionId || f.payload?.control === "session");
    if (own.length > 0) tab.postMessage({ type: "frames", frames: own } satisfies FromHub);
  }
}

function schedule(delayMs: number, action: () => void) {
  clearTimeout(timer);
  timer = setTimeout(action, delayMs);
}

async function read(body: ReadableStream<BufferSource>, alive: () => void) {
  const frames: Frame[] = [];
  const parser = createParser({
    onEvent({ id, data }) {
      lastEventId = id ?? lastEventId;
      frames.push(JSON.parse(data));
    },
  });
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  for (let next = await reader.read(); !next.done; next = await reader.read()) {
    alive();
    parser.feed(next.value);
    distribute(frames.splice(0));
  }
}

async function connect() {
  connection?.abort();
  const own = new AbortController();
  connection = own;
  const alive = () => {
    if (connection !== own) throw new Error("replaced by a newer connection");
    schedule(silenceMs, () => own.abort());
  };
  const url = new URL("events", api);
  for (const id of new Set(watching.values())) if (id) url.searchParams.append("session", id);
  try {
    alive();
    const resumed = lastEventId !== "";
    const headers: HeadersInit = resumed ? { "Last-Event-ID": lastEventId } : {};
    const response = await fetch(url, { signal: own.signal, headers, cache: "no-store" });
    if (response.status === 401) return announce({ type: "unauthorized" });
    if (response.ok && response.body) {
      failures = 0;
      announce({ type: "open", resumed });
      await read(response.body, alive);
    }
  } catch {
    // A stream that fails is reconnected below, like one that ends.
  }
  if (connection !== own) return;
  announce({ type: "lost" });
  schedule(Math.min(longestRetryMs, 250 * 2 ** failures++), connect);
}

function receive(tab: Tab, message: ToHub) {
  if (message.type === "leave") {
    watching.delete(tab);
  } else if (message.type === "retry") {
    if (api) connect();
  } else {
    api = message.api;
    watching.set(tab, message.sessionId);
    if (!message.sessionId && state?.type === "open") return tab.postMessage({ type: "open", resumed: false });
    // Only a fresh join gives the newcomer the sticky frames and the reply so far.
    lastEventId = "";
    connect();
  }
}

function serve(tab: Tab) {
  tab.onmessage = (event) => receive(tab, event.data);
}

if ("onconnect" in self) self.onconnect = (event: MessageEvent) => event.ports.forEach(serve);
else serve(self as unknown as Tab);
