import { useState } from "preact/hooks";
import { t } from "../i18n";
import { memo } from "../ui/memo";

const linesAtOnce = 500;
const kinds: Record<string, string> = { "+": "added", "-": "removed", "@": "hunk" };

/** Shows a unified diff, or the numbered one that pi's edit tool gives. */
export const Diff = memo(({ text }: { text: string }) => {
  const [shown, setShown] = useState(linesAtOnce);
  const lines = text.replace(/\n$/, "").split("\n");
  // Only above the first hunk do --- and +++ name files; below it they are changes.
  const header = /^(diff |--- )/.test(text) ? lines.findIndex((line) => line.startsWith("@@")) : 0;
  return (
    <div class="code diff">
      <pre tabIndex={0}>
        {lines.slice(0, shown).map((line, i) => (
          <span key={i} class={i < header ? "hunk" : kinds[line.charAt(0)]}>
            {line}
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
