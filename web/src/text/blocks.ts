import { Lexer, Marked, type Token } from "marked";
import cjkFriendly from "marked-cjk-friendly";

/** Inline parsing is worse than linear, so a longer paragraph is parsed in pieces. */
const longestInline = 6000;

/** A piece ends where emphasis is least likely to be open: at a line, a sentence or a word. */
const piece = new RegExp(
  ["$", "(?=\\n)", "(?<=[.!?] |[。！？])", "(?= )", ""]
    .map((end, i) => `.{${i ? longestInline / 2 : 1},${longestInline}}${end}`)
    .join("|"),
  "gsu",
);

/** The pieces that have been parsed, by their source. */
type Pieces = Map<string, Token[]>;

const plain = (text: string): Token => ({ type: "text", raw: text, text });

const options = { gfm: true, breaks: true };
/** CommonMark wants a space beside emphasis that ends in punctuation, and Chinese is written without spaces. */
const spacelessOptions = new Marked(options, cjkFriendly()).defaults;
const spaceless = /[\u2e80-\ud7ff\uff00-\uffef]/;

class BoundedLexer extends Lexer {
  constructor(
    source: string,
    private readonly known: Pieces,
  ) {
    super({ ...(spaceless.test(source) ? spacelessOptions : options) });
  }

  override inlineTokens(source: string, tokens: Token[] = []): Token[] {
    if (source.length <= longestInline) return super.inlineTokens(source, tokens);
    for (const { 0: text, index } of source.matchAll(piece)) {
      const parsed = this.known.get(text) ?? super.inlineTokens(text);
      if (index + text.length < source.length) this.known.set(text, parsed); // the last may yet grow
      tokens.push(...parsed);
    }
    return tokens;
  }
}

export function parse(source: string, known: Pieces = new Map()): Token[] {
  try {
    return new BoundedLexer(source, known).lex(source);
  } catch {
    return [plain(source)]; // nested deeper than the stack
  }
}

/** Parses a growing text. Finished blocks are kept, so each step costs only the tail. */
export class GrowingText {
  private settled: Token[] = [];
  private settledSource = "";
  private readonly pieces: Pieces = new Map();

  /** mend closes the emphasis and links that the last block has left open. */
  blocks(text: string, mend?: (tail: string) => string): Token[] {
    const source = text.replace(/\r\n?/g, "\n");
    if (!source.startsWith(this.settledSource)) {
      this.settled = [];
      this.settledSource = "";
    }
    const tail = parse(source.slice(this.settledSource.length), this.pieces);
    // The last block may yet turn out to continue the one before it, across a blank line.
    const finished = tail.slice(0, -3);
    const raw = finished.map((block) => block.raw).join("");
    if (source.startsWith(raw, this.settledSource.length)) {
      this.settled.push(...tail.splice(0, finished.length));
      this.settledSource += raw;
    }
    const last = tail.at(-1);
    if (mend && last && last.type !== "code" && last.raw.length <= longestInline) {
      tail.splice(-1, 1, ...parse(mend(last.raw)));
    }
    return [...this.settled, ...tail];
  }
}
