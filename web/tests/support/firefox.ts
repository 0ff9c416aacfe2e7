// The system's Firefox over WebDriver BiDi. Playwright cannot drive it: it sends commands that the ESR release lacks.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { end, printed, write } from "./pier";
import { program } from "./programs";

/** Keeps it from calling out. */
const offline = {
  "app.normandy.enabled": false,
  "app.update.auto": false,
  "browser.region.network.url": "",
  "browser.region.update.enabled": false,
  "browser.topsites.contile.enabled": false,
  "dom.push.connection.enabled": false,
  "extensions.blocklist.enabled": false,
  "extensions.systemAddon.update.enabled": false,
  "messaging-system.rsexperimentloader.enabled": false,
  "network.captive-portal-service.enabled": false,
  "network.dns.disabled": true,
  "network.trr.mode": 5,
  "services.settings.server": "data:,#remote-settings-dummy/v1",
  "toolkit.telemetry.enabled": false,
  "toolkit.telemetry.server": "",
  "toolkit.telemetry.unified": false,
};

/** WebDriver's codes for keys without a character. */
export const [enter, alt] = ["\uE007", "\uE00A"];

export class Firefox {
  /** What the page has thrown. */
  readonly faults: string[] = [];
  private context = "";
  private readonly replies: ((reply: { type: string; message?: string; result: never }) => void)[] = [];

  private constructor(
    private readonly child: ChildProcess,
    private readonly socket: WebSocket,
  ) {
    socket.onmessage = ({ data }) => {
      const message = JSON.parse(data);
      if (message.params?.type === "javascript") this.faults.push(message.params.text);
      this.replies[message.id]?.(message);
    };
  }

  /** Starts it with a new profile in a folder. */
  static async launch(home: string) {
    const prefs = Object.entries(offline).map((pref) => `user_pref(${JSON.stringify(pref).slice(1, -1)});\n`);
    write(join(home, "user.js"), prefs.join(""));
    const child = spawn(
      program("PIER_FIREFOX", "firefox-esr", "firefox"),
      ["--headless", "--no-remote", "--profile", home, "--remote-debugging-port", "0"],
      { env: { PATH: process.env.PATH, HOME: home }, stdio: ["ignore", "ignore", "pipe"] },
    );
    const socket = new WebSocket(`${await printed(child, /ws:\/\/\S+/, child.stderr)}/session`);
    await once(socket, "open");
    const firefox = new Firefox(child, socket);
    await firefox.send("session.new", { capabilities: {} });
    await firefox.send("session.subscribe", { events: ["log.entryAdded"] });
    firefox.context = (await firefox.send<{ context: string }>("browsingContext.create", { type: "tab" })).context;
    return firefox;
  }

  close() {
    this.socket.close();
    return end(this.child);
  }

  private send<T>(method: string, params: object) {
    return new Promise<T>((resolve, reject) => {
      const id = this.replies.length;
      this.replies.push(({ type, message, result }) =>
        type === "error" ? reject(new Error(`${method}: ${message}`)) : resolve(result),
      );
      this.socket.send(JSON.stringify({ id, method, params }));
    });
  }

  goto = (url: string) => this.send("browsingContext.navigate", { context: this.context, url, wait: "complete" });

  /** Calls a function in the page. Its arguments and its result pass as JSON. */
  private async evaluate<A extends unknown[], T>(call: (...args: A) => T, ...args: A): Promise<T> {
    const expression = `JSON.stringify((${call})(...${JSON.stringify(args)}))`;
    const params = { expression, target: { context: this.context }, awaitPromise: false };
    return JSON.parse((await this.send<{ result: { value: string } }>("script.evaluate", params)).result.value);
  }

  /** Expects something of the texts of the elements that match, until it holds. */
  expect = (selector: string) =>
    expect.poll(() =>
      this.evaluate((all) => [...document.querySelectorAll(all)].map((one) => one.textContent), selector),
    );

  /** Clicks the first match that has the text. It aims again if that moved away, or did not take the click. */
  async click(selector: string, text = "") {
    const aim = (all: string, wanted: string) => {
      const found = [...document.querySelectorAll(all)].find((one) => one.textContent.includes(wanted));
      if (!found || found.closest(":disabled, [aria-disabled=true]")) return null;
      sessionStorage.removeItem("clicked");
      found.addEventListener("click", () => sessionStorage.setItem("clicked", "yes"), { once: true });
      found.scrollIntoView({ block: "nearest" });
      const { x, y, width, height } = found.getBoundingClientRect();
      return { x: Math.round(x + width / 2), y: Math.round(y + height / 2) };
    };
    await expect(async () => {
      const at = await this.evaluate(aim, selector, text);
      expect(at, `${selector} with "${text}"`).not.toBeNull();
      const press = ["pointerDown", "pointerUp"].map((type) => ({ type, button: 0 }));
      await this.perform("pointer", [{ type: "pointerMove", ...at }, ...press]);
      expect(await this.evaluate(() => sessionStorage.getItem("clicked"))).toBe("yes");
    }).toPass({ intervals: [100] });
  }

  /** Presses one key after another, with a modifier held if one is given. */
  type(keys: string, modifier?: string) {
    const stroke = (value: string, within: object[] = []): object[] => [
      { type: "keyDown", value },
      ...within,
      { type: "keyUp", value },
    ];
    const strokes = [...keys].flatMap((key) => stroke(key));
    return this.perform("key", modifier ? stroke(modifier, strokes) : strokes);
  }

  private perform = (type: "key" | "pointer", actions: object[]) =>
    this.send("input.performActions", { context: this.context, actions: [{ type, id: type, actions }] });
}
