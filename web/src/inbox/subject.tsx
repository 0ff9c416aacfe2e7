// What a card asks a person to approve.
import type { ComponentChildren } from "preact";
import { fromServer } from "../i18n";
import { revealed } from "../lib/plain";
import { Code } from "../text/code";
import { Markdown } from "../text/markdown";

/** The gate's lines on why it asks. */
export function Why({ lines }: { lines: string }) {
  const all = revealed(lines).match(/.+/g) ?? [];
  const modeLast = all.toSorted((a, b) => Number(a.startsWith("Mode:")) - Number(b.startsWith("Mode:")));
  return lines ? <p class="why verbatim">{modeLast.map((line) => fromServer(line)).join("\n")}</p> : null;
}

const Pane = ({ children }: { children: ComponentChildren }) => (
  <div class="card-pane" tabIndex={0}>
    {children}
  </div>
);

/** A call as it would run. A command is shown at full height, so that one must scroll past all of it to approve it. */
export function Call({ tool, text }: { tool?: string; text: string }) {
  if (tool !== "edit" && tool !== "write") return <Code text={revealed(text)} />;
  return (
    <Pane>
      <Code text={revealed(text)} language="diff" />
    </Pane>
  );
}

export const Plan = ({ text }: { text: string }) => (
  <Pane>
    <Markdown text={text} />
  </Pane>
);
