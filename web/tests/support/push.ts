// Stands in for a browser vendor's push service, which is on the internet, and for the browser's part in it.
import { createDecipheriv, createECDH, createPublicKey, hkdfSync, verify } from "node:crypto";
import { createServer, type IncomingHttpHeaders } from "node:http";
import { buffer } from "node:stream/consumers";
import type { Page } from "@playwright/test";
import { listen } from "./network";

export interface Received {
  at: number;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

/** Records requests. It gives the refusals in turn, and then accepts. */
export async function receiver() {
  const received: Received[] = [];
  const refusals: [status: number, headers?: Record<string, string>][] = [];
  const server = createServer(async (request, response) => {
    received.push({ at: performance.now(), headers: request.headers, body: await buffer(request) });
    response.writeHead(...(refusals.shift() ?? [201])).end();
  }).unref();
  return { url: `http://127.0.0.1:${await listen(server)}`, received, refusals };
}

/** What a browser keeps of a subscription, in base64. */
interface Kept {
  serverKey: string;
  privateKey: string;
  p256dh: string;
  auth: string;
}

/** Has PushManager make subscriptions with real keys and this endpoint. It runs in the page. */
export function subscribeAt(endpoint: string) {
  const base64url = (bytes: ArrayBuffer | Uint8Array) =>
    btoa(String.fromCharCode(...new Uint8Array(bytes)))
      .replaceAll("+", "-")
      .replaceAll("/", "_");
  async function getSubscription() {
    if (!sessionStorage.subscription) return null;
    const { serverKey, p256dh, auth }: Kept = JSON.parse(sessionStorage.subscription);
    const key = Uint8Array.from(atob(serverKey.replaceAll("-", "+").replaceAll("_", "/")), (c) => c.charCodeAt(0));
    return {
      endpoint,
      options: { applicationServerKey: key.buffer },
      toJSON: () => ({ endpoint, expirationTime: null, keys: { p256dh, auth } }),
      unsubscribe: async () => sessionStorage.removeItem("subscription"),
    };
  }
  async function subscribe({ applicationServerKey }: { applicationServerKey: string }) {
    const pair = await crypto.subtle.generateKey({ name: "ECDH", namedCurve: "P-256" }, true, ["deriveBits"]);
    sessionStorage.subscription = JSON.stringify({
      serverKey: applicationServerKey,
      privateKey: (await crypto.subtle.exportKey("jwk", pair.privateKey)).d,
      p256dh: base64url(await crypto.subtle.exportKey("raw", pair.publicKey)),
      auth: base64url(crypto.getRandomValues(new Uint8Array(16))),
    });
    return getSubscription();
  }
  Object.assign(PushManager.prototype, { getSubscription, subscribe });
}

export const keptBy = (page: Page): Promise<Kept> => page.evaluate(() => JSON.parse(sessionStorage.subscription));

const bytes = (base64: string) => Buffer.from(base64, "base64url");

/** Opens a message as RFC 8291 has a browser do. */
export function decrypt({ body }: Received, { privateKey, p256dh, auth }: Kept): string {
  const senderEnd = 21 + body[20];
  const [salt, sender, sealed] = [body.subarray(0, 16), body.subarray(21, senderEnd), body.subarray(senderEnd)];
  const own = createECDH("prime256v1");
  own.setPrivateKey(bytes(privateKey));
  const info = Buffer.concat([Buffer.from("WebPush: info\0"), bytes(p256dh), sender]);
  const secret = Buffer.from(hkdfSync("sha256", own.computeSecret(sender), bytes(auth), info, 32));
  const derive = (name: string, length: number) =>
    Buffer.from(hkdfSync("sha256", secret, salt, `Content-Encoding: ${name}\0`, length));
  const cipher = createDecipheriv("aes-128-gcm", derive("aes128gcm", 16), derive("nonce", 12));
  cipher.setAuthTag(sealed.subarray(-16));
  const padded = Buffer.concat([cipher.update(sealed.subarray(0, -16)), cipher.final()]);
  return padded.subarray(0, padded.lastIndexOf(2)).toString();
}

/** Returns a message's VAPID claims (RFC 8292), if they are signed by the key that the browser subscribed with. */
export function claims({ headers }: Received, { serverKey }: Kept) {
  const [, header, payload, signature, named] =
    /^vapid t=(.+)\.(.+)\.(.+), k=(.+)$/.exec(headers.authorization ?? "") ?? [];
  const [x, y] = [1, 33].map((at) => bytes(serverKey).toString("base64url", at, at + 32));
  const key = createPublicKey({ format: "jwk", key: { kty: "EC", crv: "P-256", x, y } });
  const signed = Buffer.from(`${header}.${payload}`);
  if (named !== serverKey || !verify("sha256", signed, { key, dsaEncoding: "ieee-p1363" }, bytes(signature)))
    throw new Error(`not signed by ${serverKey}: ${headers.authorization}`);
  return JSON.parse(bytes(payload).toString());
}
