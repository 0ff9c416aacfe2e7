import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { t } from "../i18n";
import { svgAddress } from "../lib/svg";
import { route } from "../state/route";
import { onDemand } from "../ui/lazy";
import type { FolderFile } from "./types";

const highlighter = onDemand(() => import("../text/highlight"));

/** Colouring more than this would hold up the page. */
const longestColoured = 100_000;

const unshown = {
  binary: "A binary file of {0} byte|bytes.",
  large: "This file is too large to show: {0} bytes.",
  pipe: "A named pipe, which is not opened.",
  socket: "A socket, which is not opened.",
  device: "A device, which is not opened.",
} as const;

/** What a file holds, or a word for why it is not shown. Its bytes are at url. */
export function Content({ file: { kind, path, size, text }, url }: { file: FolderFile; url: string }) {
  if (kind === "image") return <img class="file-picture" src={url} alt={path} />;
  if (kind !== "text" && kind !== "folder") return <p class="placeholder">{t(unshown[kind], size)}</p>;
  if (!text) return <p class="placeholder">{t("This file is empty.")}</p>;
  const language = path.split(/[./]/).at(-1)?.toLowerCase() ?? "";
  return (
    <>
      {language === "svg" && <img class="file-picture" src={svgAddress(text)} alt={path} />}
      <Lines text={text} language={language} line={Number(route.value.line)} />
    </>
  );
}

/** The numbers and the text are one element each, so that a long file costs little, and a copy has no numbers. */
function Lines({ text, language, line }: { text: string; language: string; line: number }) {
  const highlight = text.length <= longestColoured ? highlighter()?.highlight : undefined;
  const code = useMemo(() => highlight?.(text, language) ?? text, [text, language, highlight]);
  const numbers = useMemo(() => Array.from(text.replace(/\n$/, "").split("\n"), (_, i) => `${i + 1}\n`), [text]);
  const marked = Number.isInteger(line) && line >= 1 ? Math.min(line, numbers.length) : 0;

  const mark = useRef<HTMLElement>(null);
  useLayoutEffect(() => mark.current?.scrollIntoView({ block: "center", inline: "start" }), [marked]);

  return (
    <div class="file-lines">
      {marked > 0 && <mark ref={mark} style={{ top: `${marked - 1}lh` }} />}
      <pre class="line-numbers" aria-hidden="true">
        {numbers.join("")}
      </pre>
      <pre>
        <code>{code}</code>
      </pre>
    </div>
  );
}
