import { signal } from "@preact/signals";
import { refusal, t } from "../i18n";
import { learnTime } from "../lib/clock";
import { parsed } from "../lib/parsed";
import type { Uploaded } from "./types";

export const signedIn = signal(true);

/** A refusal by the server, or, with status 0, no answer at all. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
    /** The files that conflict, if that is why. */
    readonly conflicts?: string[],
  ) {
    super(message);
  }
}

type Query = Record<string, string | number | boolean | undefined>;

/** Addresses are relative to the page, so that it works under any sub-path. */
export function apiUrl(path: string, query: Query = {}): string {
  const url = new URL(`api/${path}`, document.baseURI);
  for (const [name, value] of Object.entries(query)) {
    if (value) url.searchParams.set(name, String(value));
  }
  return url.href;
}

export const sessionPath = (id: string, ...parts: string[]) =>
  ["sessions", id, ...parts].map(encodeURIComponent).join("/");

/** `crypto.randomUUID` is missing where the page is served over plain HTTP. */
export const randomId = () => crypto.getRandomValues(new BigUint64Array(2)).join("-");

const answerDeadlineMs = 90_000;
const uploadDeadlineMs = 600_000;

/** pier's refusals always carry a message, so one without it comes from a proxy. */
function strangersAnswer(status: number) {
  if (status === 413) return t("This is too large for the proxy in front of pier.");
  return status >= 500 ? t("pier cannot be reached.") : t("Something other than pier answered (HTTP {0}).", status);
}

async function call<T>(url: string, init: RequestInit, deadlineMs = answerDeadlineMs): Promise<T> {
  const over = AbortSignal.any([AbortSignal.timeout(deadlineMs), ...(init.signal ? [init.signal] : [])]);
  let response: Response;
  let text: string;
  try {
    const askedAt = Date.now();
    response = await fetch(url, { ...init, signal: over });
    learnTime(response, askedAt);
    text = await response.text();
  } catch {
    throw new ApiError(0, t("pier cannot be reached."));
  }
  const body = parsed(text);
  if (response.ok && (body !== undefined || !text)) return body;
  if (response.status === 401) signedIn.value = false;
  // The queue's wire gives its error as a string; every other route, as an object.
  const message = body?.error?.message ?? body?.error;
  if (typeof message !== "string") throw new ApiError(response.status, strangersAnswer(response.status));
  const conflicts = body?.error?.code === "FILES_CONFLICT" ? body.error.fields : undefined;
  throw new ApiError(response.status, await refusal(response.status, message), conflicts);
}

const json = (method: string, body: unknown, headers = {}): RequestInit => ({
  method,
  body: JSON.stringify(body),
  headers: { "Content-Type": "application/json", ...headers },
});

export const get = <T>(path: string, query?: Query, signal?: AbortSignal) => call<T>(apiUrl(path, query), { signal });
export const patch = <T>(path: string, body: unknown) => call<T>(apiUrl(path), json("PATCH", body));
export const remove = (path: string) => call<unknown>(apiUrl(path), { method: "DELETE" });

/** Repeating a post under the same key takes effect once. */
export const post = <T>(path: string, body: unknown = {}, key?: string) =>
  call<T>(apiUrl(path), json("POST", body, key ? { "Idempotency-Key": key } : {}));

export async function upload(file: File): Promise<string> {
  const body = new FormData();
  body.set("file", file);
  return (await call<Uploaded>(apiUrl("attachments"), { method: "POST", body }, uploadDeadlineMs)).attachmentId;
}

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));
export const isMissing = (error: unknown) => error instanceof ApiError && error.status === 404;

/** What is gone already counts as removed. */
export const removeIfThere = (path: string) => remove(path).catch((error) => isMissing(error) || Promise.reject(error));

export interface FilesConflict {
  why: string;
  files: string[];
}

/** Returns the conflict that a request was refused for, and throws any other failure on. */
export function conflictOf(error: unknown): FilesConflict {
  if (error instanceof ApiError && error.conflicts) return { why: error.message, files: error.conflicts };
  throw error;
}

/** Whether a failed request may have taken effect all the same. */
export const outcomeUnknown = (error: unknown) =>
  !(error instanceof ApiError && error.status >= 400 && error.status < 500);
