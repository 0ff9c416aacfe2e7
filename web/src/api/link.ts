import { batch, signal } from "@preact/signals";
import { apiUrl, signedIn } from "./http";
import type { FromHub, ToHub } from "./hub";
import hubUrl from "./hub?worker&url";
import type { Frame } from "./types";

export interface Listener {
  frame(frame: Frame): void;
  /** The stream began. Unless it resumed, frames may have been missed. */
  opened(resumed: boolean): void;
}

/** True once the stream has been down for long enough to be worth saying. */
export const offline = signal(false);

const graceMs = 1000;
const listeners = new Set<Listener>();
let sessionId: string | undefined;
let grace: ReturnType<typeof setTimeout> | undefined;

// Some phones have no shared workers. They rarely have many live tabs either.
const hub =
  typeof SharedWorker === "undefined"
    ? new Worker(hubUrl, { type: "module" })
    : new SharedWorker(hubUrl, { type: "module" }).port;
const tell = (message: ToHub) => hub.postMessage(message);

hub.onmessage = ({ data }: MessageEvent<FromHub>) =>
  batch(() => {
    switch (data.type) {
      case "frames":
        for (const frame of data.frames) for (const listener of listeners) listener.frame(frame);
        break;
      case "open":
        clearTimeout(grace);
        grace = undefined;
        offline.value = false;
        signedIn.value = true;
        for (const listener of listeners) listener.opened(data.resumed);
        break;
      case "lost":
        grace ??= setTimeout(() => {
          offline.value = true;
        }, graceMs);
        break;
      case "unauthorized":
        signedIn.value = false;
    }
  });

export function listen(listener: Listener): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** Follows the session list and, if one is named, that session's stream. */
export function watch(id?: string) {
  sessionId = id;
  tell({ type: "watch", api: apiUrl(""), sessionId });
}

export const reconnect = () => tell({ type: "retry" });

addEventListener("online", reconnect);
addEventListener("pagehide", () => tell({ type: "leave" }));
addEventListener("pageshow", (event) => event.persisted && watch(sessionId));
// A phone that slept holds a dead connection, which only the next heartbeat would reveal.
document.addEventListener("visibilitychange", () => {
  if (!document.hidden && (offline.value || matchMedia("(pointer: coarse)").matches)) reconnect();
});
