import { type ComponentChild, Fragment } from "preact";
import { t } from "../i18n";
import { More } from "../ui/button";
import { memo } from "../ui/memo";
import { usePortion } from "../ui/portion";
import { type DiffLine, diffLines } from "./diff-lines";

const linesAtOnce = 200;

interface LinesProps {
  lines: DiffLine[];
  /** Draws a line that can take the focus. A line for which it returns nothing is drawn plainly. */
  draw?(line: DiffLine, index: number): ComponentChild;
}

export function Lines({ lines, draw }: LinesProps) {
  const { shown, left, more } = usePortion(lines, linesAtOnce);
  return (
    <div class="code diff">
      <pre tabIndex={draw ? undefined : 0}>
        {shown.map((line, i) => (
          <Fragment key={i}>
            {draw?.(line, i) ?? (
              <span class={line.kind} data-number={line.number}>
                {line.text}
                {"\n"}
              </span>
            )}
          </Fragment>
        ))}
      </pre>
      {left > 0 && <More onClick={more}>{t("{0} more line|lines", left)}</More>}
    </div>
  );
}

export const Diff = memo(({ text }: { text: string }) => <Lines lines={diffLines(text)} />);
