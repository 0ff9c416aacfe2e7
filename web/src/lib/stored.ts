import { type Signal, signal } from "@preact/signals";

// Several piers can share an origin, each under its own path.
export const prefix = `pier:${new URL(".", document.baseURI).pathname}:`;

export function recall<T>(key: string): T | undefined {
  try {
    return JSON.parse(localStorage.getItem(prefix + key) ?? "");
  } catch {
    return undefined;
  }
}

export function storedKeys(): string[] {
  try {
    return Object.keys(localStorage).flatMap((key) => (key.startsWith(prefix) ? key.slice(prefix.length) : []));
  } catch {
    return [];
  }
}

/** Keeps a value across reloads, as far as the browser allows. Undefined forgets it. */
export function store(key: string, value: unknown) {
  try {
    if (value === undefined) localStorage.removeItem(prefix + key);
    else localStorage.setItem(prefix + key, JSON.stringify(value));
  } catch {
    // Storage is full or switched off. The value still lives in this tab.
  }
}

export function stored<T>(key: string, initial: T): Signal<T> {
  const first = recall<T>(key) ?? initial;
  const value = signal(first);
  let last = first;
  value.subscribe((next) => {
    if (next !== last) store(key, next);
    last = next;
  });
  return value;
}
