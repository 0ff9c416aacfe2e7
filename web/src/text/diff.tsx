import { useState } from "preact/hooks";
import { t } from "../i18n";
import { memo } from "../ui/memo";
import { diffLines } from "./diff-lines";

const linesAtOnce = 500;

export const Diff = memo(({ text }: { text: string }) => {
  const [shown, setShown] = useState(linesAtOnce);
  const lines = diffLines(text);
  return (
    <div class="code diff">
      <pre tabIndex={0}>
        {lines.slice(0, shown).map(({ text, kind, number }, i) => (
          <span key={i} class={kind} data-number={number}>
            {text}
            {"\n"}
          </span>
        ))}
      </pre>
      {lines.length > shown && (
        <button type="button" class="more" onClick={() => setShown(shown * 4)}>
          {t("{0} more line|lines", lines.length - shown)}
        </button>
      )}
    </div>
  );
});
