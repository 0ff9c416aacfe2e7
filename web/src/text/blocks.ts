import { Lexer, type Token } from "marked";

/** Inline parsing is worse than linear, so a longer paragraph stays plain text. */
const longestInline = 6000;

const plain = (text: string): Token => ({ type: "text", raw: text, text });

class BoundedLexer extends Lexer {
  override inlineTokens(source: string, tokens: Token[] = []): Token[] {
    if (source.length <= longestInline) return super.inlineTokens(source, tokens);
    tokens.push(plain(source));
    return tokens;
  }
}

export function parse(source: string): Token[] {
  try {
    return new BoundedLexer({ gfm: true, breaks: true }).lex(source);
  } catch {
    return [plain(source)]; // nested deeper than the stack
  }
}

/** Parses a growing text. Finished blocks are kept, so each step costs only the tail. */
export class GrowingText {
  private settled: Token[] = [];
  private settledSource = "";

  /** mend closes the emphasis and links that the last block has left open. */
  blocks(text: string, mend?: (tail: string) => string): Token[] {
    const source = text.replace(/\r\n?/g, "\n");
    if (!source.startsWith(this.settledSource)) {
      this.settled = [];
      this.settledSource = "";
    }
    const tail = parse(source.slice(this.settledSource.length));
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
