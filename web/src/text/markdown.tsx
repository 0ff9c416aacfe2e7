// Markdown becomes elements, never HTML, so markup in outside text can only show as text.
import type { MarkedToken, Token, Tokens } from "marked";
import { type ComponentChildren, h } from "preact";
import { useMemo } from "preact/hooks";
import { t } from "../i18n";
import { placeAt, placeIn } from "../lib/places";
import { onDemand } from "../ui/lazy";
import { memo } from "../ui/memo";
import { GrowingText, parse } from "./blocks";
import { Fenced } from "./fenced";
import { FileLink, Linked, withFileLinks } from "./file-link";

const mender = onDemand(() => import("remend"));

export const Markdown = memo(({ text, streaming }: { text: string; streaming?: boolean }) => {
  const growing = useMemo(() => new GrowingText(), []);
  const blocks = streaming ? growing.blocks(text, mender()?.default) : parse(text);
  return (
    <div class="markdown">
      {blocks.map((token, i) => (
        <Block key={i} token={token} open={streaming && i === blocks.length - 1} />
      ))}
    </div>
  );
});

const Block = memo(
  ({ token, open }: { token: Token; open?: boolean }) => <>{element(token, open)}</>,
  (a, b) => a.token.raw === b.token.raw && a.open === b.open && !a.token.raw.includes("]"), // a link may be defined later
);

const elements = (tokens: Token[] = []) => tokens.map((token) => element(token));

const decode = (text: string) =>
  text.replace(/&#?\w{1,32};/g, (entity) => new DOMParser().parseFromString(entity, "text/html").body.textContent);

function element(any: Token, open?: boolean): ComponentChildren {
  const token = any as MarkedToken; // there are no extensions
  switch (token.type) {
    case "paragraph":
      return <p>{elements(token.tokens)}</p>;
    case "heading":
      return h(`h${Math.min(6, token.depth + 1)}`, null, elements(token.tokens));
    case "blockquote":
    case "strong":
    case "em":
    case "del":
      return h(token.type, null, elements(token.tokens));
    case "hr":
    case "br":
      return h(token.type, null);
    case "list": {
      const items = token.items.map((item, i) => (
        <li key={i} class={item.task ? "task" : undefined}>
          {elements(item.tokens)}
        </li>
      ));
      return token.ordered ? <ol start={Number(token.start)}>{items}</ol> : <ul>{items}</ul>;
    }
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "code":
      return <Fenced token={token} growing={open} />;
    case "codespan":
      return (
        <FileLink place={placeIn(token.text)}>
          <code>{token.text}</code>
        </FileLink>
      );
    case "table":
      return <Table {...token} />;
    case "link":
      return external(token.href, elements(token.tokens));
    case "image": // loading it would tell its host what the model put in the address
      return external(token.href, t("Image: {0}", token.text || token.href));
    case "html":
      if (/^<br ?\/?>$/i.test(token.raw)) return <br />;
      return token.block ? <p class="verbatim">{token.raw.trimEnd()}</p> : token.raw;
    case "text":
      return token.tokens ? elements(token.tokens) : withFileLinks(decode(token.text));
    case "escape":
      return token.text;
    default:
      return null;
  }
}

function external(address: string, label: ComponentChildren) {
  if (!/^(https?:\/\/|mailto:)/i.test(address))
    return (
      <FileLink place={placeAt(address)}>
        <span title={address}>{label}</span>
      </FileLink>
    );
  return (
    <a href={decode(address)} title={address} target="_blank" rel="noopener noreferrer">
      <Linked.Provider value={true}>{label}</Linked.Provider>
    </a>
  );
}

/** A column gets about this many characters before its text wraps, and a table that is then too wide scrolls. */
const narrowestProse = 24;
const columnsOf = (text: string) => text.replace(/[\u2e80-\uffef]/g, "..").length;

function Table({ header, rows }: Tokens.Table) {
  const cells = (tag: string, row: Tokens.TableCell[]) =>
    row.map((cell) => {
      const style = { textAlign: cell.align, minWidth: `${Math.min(narrowestProse, columnsOf(cell.text))}ch` };
      return h(tag, { style }, elements(cell.tokens));
    });
  return (
    <div class="table" tabIndex={0}>
      <table>
        <thead>
          <tr>{cells("th", header)}</tr>
        </thead>
        <tbody>
          {rows.map((row, i) => (
            <tr key={i}>{cells("td", row)}</tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
