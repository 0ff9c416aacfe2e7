import { serial } from "../lib/serial";
import { svgAddress } from "../lib/svg";
import type { Order } from "./diagram-worker";

const longestSource = 20_000;
export const layoutMs = 10_000;
const loadMs = 120_000;
const remembered = 50;

const inTurn = serial();
const pictures = new Map<string, Promise<string>>();
/** Sources that are not tried again in other colours. */
const undrawable = new Set<string>();
let worker: Worker | undefined;

/** Waits for a worker's next message. If none comes in time, the worker is ended, and the next diagram gets a new one. */
function reply(from: Worker, withinMs: number) {
  return new Promise<string>((resolve, reject) => {
    const fail = () => {
      clearTimeout(timer);
      from.terminate();
      worker = undefined;
      reject(new Error("the diagram was not laid out"));
    };
    const timer = setTimeout(fail, withinMs);
    from.onerror = fail;
    from.onmessage = ({ data }) => {
      clearTimeout(timer);
      resolve(data);
    };
  });
}

async function layOut(order: Order) {
  if (undrawable.has(order.source)) return "";
  if (!worker) {
    worker = new Worker(new URL("./diagram-worker.ts", import.meta.url), { type: "module" });
    await reply(worker, loadMs);
  }
  worker.postMessage(order);
  const svg = await reply(worker, layoutMs).catch(() => "");
  if (!svg) undrawable.add(order.source);
  return svg && svgAddress(svg);
}

/** The address of a diagram's picture, or "" if it cannot be drawn. */
export function pictureOf(order: Order): Promise<string> {
  if (order.source.length > longestSource) return Promise.resolve("");
  const key = JSON.stringify(order);
  const picture = pictures.get(key) ?? inTurn(() => layOut(order)).catch(() => "");
  pictures.set(key, picture);
  for (const old of [...pictures.keys()].slice(0, -remembered)) pictures.delete(old);
  return picture;
}
