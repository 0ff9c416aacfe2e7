// Lays diagrams out away from the page, which ends this worker if one takes too long.
import type { RenderOptions } from "beautiful-mermaid";
import { draw } from "./mermaid";

export interface Order {
  source: string;
  colours: RenderOptions;
}

// In a worker the layout engine would take over the messages, unless the library can hide `self` from it.
Object.defineProperty(globalThis, "self", { value: globalThis, writable: true, configurable: true });
Object.assign(globalThis, { document: {} });

globalThis.onmessage = ({ data }: MessageEvent<Order>) => {
  try {
    postMessage(draw(data.source, { ...data.colours, font: "system-ui", padding: 12 }));
  } catch {
    postMessage("");
  }
};
postMessage("ready");
