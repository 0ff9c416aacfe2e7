import { t } from "../i18n";
import { More } from "../ui/button";
import { memo } from "../ui/memo";
import { usePortion } from "../ui/portion";
import { diffLines } from "./diff-lines";

const linesAtOnce = 200;

export const Diff = memo(({ text }: { text: string }) => {
  const { shown, left, more } = usePortion(diffLines(text), linesAtOnce);
  return (
    <div class="code diff">
      <pre tabIndex={0}>
        {shown.map(({ text, kind, number }, i) => (
          <span key={i} class={kind} data-number={number}>
            {text}
            {"\n"}
          </span>
        ))}
      </pre>
      {left > 0 && <More onClick={more}>{t("{0} more line|lines", left)}</More>}
    </div>
  );
});
