/** Where extensions look for a host that wants to know of their background work. */
const REGISTRY = Symbol.for("@agegr/pi-web/session-liveness/v1");

/** An extension only answers when it is asked, so it is asked this often while it works, and otherwise seldom. */
const WORKING_MS = 50;
const RESTING_MS = 1000;

/** Tells pier which extensions have work under way outside a run. */
export class Background {
  /** @type {Set<{ name: string, isActive: () => boolean }>} */
  #declared = new Set();
  #reported = "";
  /** @type {NodeJS.Timeout | undefined} */
  #timer;
  #channel;
  #session;

  /**
   * @param {import("./channel.mjs").Channel} channel
   * @param {() => import("./internals.mjs").Session | undefined} session
   */
  constructor(channel, session) {
    this.#channel = channel;
    this.#session = session;
    /** @param {{ name: string, isActive: () => boolean }} work */
    const register = (work) => {
      this.#declared.add(work);
      this.#askLater();
      return () => void this.#declared.delete(work);
    };
    Object.assign(globalThis, { [REGISTRY]: { version: 1, register } });
  }

  /** Brings pier up to date. It precedes every record upon which pier may go on to the next row. */
  report() {
    const names = [...this.#declared].filter(isActive).map(({ name }) => String(name));
    if (names.length === 0 && this.#session()?.aboutToRun) names.push("an extension");
    if (names.join() !== this.#reported) this.#channel.send({ type: "background", names });
    this.#reported = names.join();
    this.#askLater();
  }

  #askLater() {
    clearTimeout(this.#timer);
    if (this.#declared.size === 0 && !this.#reported) return;
    // Work that ends by starting a run must not be seen to end before pier has heard of that run.
    const ask = () => (this.#session()?.running ? this.#askLater() : this.report());
    this.#timer = setTimeout(ask, this.#reported ? WORKING_MS : RESTING_MS).unref();
  }
}

/** @param {{ isActive: () => boolean }} work */
function isActive(work) {
  try {
    return work.isActive();
  } catch {
    return false; // or a broken extension would hold up every row
  }
}
