import { CopyButton } from "../ui/copy-button";
import { onDemand } from "../ui/lazy";
import { memo } from "../ui/memo";
import { Diff } from "./diff";

const highlighter = onDemand(() => import("./highlight"));

// Colouring more than this would hold up the page; a growing block is coloured again and again.
const longestColoured = 20_000;
const longestColouredGrowing = 2000;

export const Code = memo(({ text, language, growing }: { text: string; language?: string; growing?: boolean }) => {
  if (language === "diff" && !growing) return <Diff text={text} />;
  const colour = language && text.length <= (growing ? longestColouredGrowing : longestColoured);
  return (
    <div class="code">
      <CopyButton text={text} />
      <pre tabIndex={0}>
        <code>{(colour && highlighter()?.highlight(text, language)) || text}</code>
      </pre>
    </div>
  );
});
