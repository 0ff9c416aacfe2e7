// What is being typed is stored for each tab, so that no tab overwrites another's. What a closed tab left goes to the next that asks.
import { rest } from "./rest";
import { prefix, recall, store, storedKeys } from "./stored";

const newName = () => Math.random().toString(36).slice(2);
/** Names this tab across reloads. */
window.name ||= newName();

const ownKey = (name: string) => `${name}:${window.name}`;
const written = new Map<string, unknown>();

// Another tab has touched one of this tab's values. If it wrote, it is a duplicate of this tab, so this one takes a new
// name. If it removed the value, it took this tab for closed. Either way the values are stored again.
addEventListener("storage", ({ key, newValue }) => {
  if (![...written.keys()].some((name) => key === prefix + ownKey(name))) return;
  if (newValue !== null) window.name = newName();
  for (const [name, value] of written) store(ownKey(name), value);
});

// Web Locks would tell which tabs are open, but are missing over plain HTTP.
const rollCall = new BroadcastChannel(`${prefix}tabs`);
const answerMs = 500;
rollCall.onmessage = ({ data }) => data === null && rollCall.postMessage(window.name);

async function openTabs() {
  const names = new Set([window.name]);
  const note = ({ data }: MessageEvent) => names.add(data);
  rollCall.addEventListener("message", note);
  rollCall.postMessage(null);
  await rest(answerMs);
  rollCall.removeEventListener("message", note);
  return names;
}

export class TabStore<T> {
  constructor(private readonly name: string) {}

  read = () => recall<T>(ownKey(this.name));

  /** Undefined forgets it. */
  write(value?: T) {
    if (value === undefined) written.delete(this.name);
    else written.set(this.name, value);
    store(ownKey(this.name), value);
  }

  /** Offers each value that a closed tab left, and forgets those that are taken. An earlier pier stored one for all tabs. */
  async inherit(take: (value: T) => boolean) {
    const others = storedKeys().filter((key) => `${key}:`.startsWith(`${this.name}:`) && key !== ownKey(this.name));
    if (others.length === 0) return;
    const open = await openTabs();
    for (const key of others) {
      const value = open.has(key.slice(this.name.length + 1)) ? undefined : recall<T>(key);
      if (value && take(value)) store(key, undefined);
    }
  }
}
