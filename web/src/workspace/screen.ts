// Joins xterm to a line.
import { effect, signal } from "@preact/signals";
import { FitAddon } from "@xterm/addon-fit";
import { Terminal } from "@xterm/xterm";
import { t } from "../i18n";
import { colour } from "../state/dark";
import { hasTouch } from "../ui/focus";
import type { Line } from "./line";
import type { TerminalOutput } from "./types";
import "./adopted-style";
import "@xterm/xterm/css/xterm.css";

/** What xterm says by itself when output asks it something: where the cursor is, say. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: it matches escape sequences
const answer = /^\x1b(?:[P\]].|\[[?>]?[\d;]*(?:[cnRtIO]|\$y)$)/;

const bytesOf = (text: string) => Array.from(new TextEncoder().encode(text), (b) => String.fromCharCode(b)).join("");

/**
 * A terminal has one size, which is that of the screen that was used last. Every screen draws each piece of
 * output at the size that it was printed for, so all show the same.
 */
export class Screen {
  /** Whether the Ctrl button is held for the next key. */
  readonly control = signal(false);
  private readonly xterm: Terminal;
  private readonly fitter = new FitAddon();
  /** The answers to the output that is being drawn. */
  private answers?: string[];
  /** The key that leads out is down. */
  private leaving = false;
  readonly dispose: () => void;

  constructor(
    parent: HTMLElement,
    private readonly line: Line,
    private readonly leave: () => void,
  ) {
    Terminal.strings.promptLabel = t("Terminal");
    const fontFamily = getComputedStyle(parent).getPropertyValue("--mono");
    const xterm = new Terminal({ fontFamily, fontSize: 13, scrollback: 5000, minimumContrastRatio: 4.5 });
    this.xterm = xterm;
    xterm.loadAddon(this.fitter);
    // No output makes a link. Nor can any reach the clipboard, which would take an add-on.
    xterm.parser.registerOscHandler(8, () => true);
    xterm.attachCustomKeyEventHandler((event) => this.takes(event));
    xterm.onData((text) => (this.answers && answer.test(text) ? this.answers.push(text) : this.type(text)));
    xterm.onBinary((bytes) => line.type(bytes));
    const stopPainting = effect(() => {
      const [background, foreground, cursor] = ["sunken", "text", "accent"].map(colour);
      xterm.options.theme = { background, foreground, cursor, cursorAccent: background, selectionBackground: "#8886" };
    });
    xterm.open(parent);
    xterm.textarea?.addEventListener("focus", () => this.fit());
    if (!hasTouch()) xterm.focus();
    const observer = new ResizeObserver(() => this.fit());
    observer.observe(parent);
    line.follow((output, from) => this.draw(output, from));
    this.dispose = () => {
      line.close();
      observer.disconnect();
      stopPainting();
      xterm.dispose();
    };
  }

  focus = () => this.xterm.focus();

  /** Scrolls by whole lines, and returns the pixels that are left over. */
  scroll(pixels: number) {
    const lineHeight = (this.xterm.element?.clientHeight ?? 0) / this.xterm.rows;
    this.xterm.scrollLines(Math.trunc(pixels / lineHeight));
    return pixels % lineHeight;
  }

  type(text: string) {
    const controlled = this.control.value && /^[ @-~]$/.test(text);
    this.control.value = false;
    this.fit();
    this.line.type(controlled ? String.fromCharCode(text.charCodeAt(0) & 0x1f) : bytesOf(text));
  }

  /** Presses an arrow, which the last letter of its sequence names. */
  arrow(letter: string) {
    const plain = this.xterm.modes.applicationCursorKeysMode ? "O" : "[";
    this.type(`\x1b${this.control.value ? "[1;5" : plain}${letter}`);
  }

  /** Reports whether a key is the terminal's. */
  private takes(event: KeyboardEvent) {
    this.leaving ||= event.key === "Escape" && event.shiftKey;
    if (this.leaving) {
      event.preventDefault();
      // Until xterm has seen the key come up, it takes no text from an input method.
      this.leaving = event.type !== "keyup";
      if (!this.leaving) this.leave();
      return false;
    }
    const copies = event.ctrlKey && event.key === "c" && this.xterm.hasSelection();
    if (copies) setTimeout(() => this.xterm.clearSelection()); // so that the next one interrupts
    return !copies;
  }

  private wanted() {
    const { cols = 0, rows = 0 } = this.fitter.proposeDimensions() ?? {};
    return cols && rows ? { cols: Math.min(cols, 1000), rows: Math.min(rows, 1000) } : undefined;
  }

  /** Asks for the size that fits this screen. */
  private fit() {
    const size = this.wanted();
    if (size && (size.cols !== this.xterm.cols || size.rows !== this.xterm.rows)) this.line.resize(size);
  }

  private async draw({ pieces, next, skipped }: TerminalOutput, from: number) {
    const answers: string[] = [];
    this.answers = answers;
    if (skipped) this.xterm.reset();
    for (const { cols, rows, data } of pieces) {
      this.xterm.resize(cols, rows);
      const bytes = Uint8Array.from(atob(data), (character) => character.charCodeAt(0));
      if (data) await new Promise<void>((drawn) => this.xterm.write(bytes, drawn));
    }
    this.answers = undefined;
    if (answers.length > 0) this.line.type(bytesOf(answers.join("")), { from, next });
    if (from > 0) return;
    // What a full-screen program drew long ago is no longer kept. A change of size makes it draw again.
    const size = this.wanted();
    if (size && skipped) await this.line.resize({ ...size, cols: size.cols - 1 });
    if (size) this.line.resize(size);
  }
}
