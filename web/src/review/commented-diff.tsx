import { randomId } from "../api/http";
import type { FileChange } from "../api/types";
import { t } from "../i18n";
import { revealed } from "../lib/plain";
import { Lines } from "../text/diff";
import type { DiffLine } from "../text/diff-lines";
import { press } from "../ui/keys";
import { anchorAt } from "./anchor";
import { type Comment, type Comments, linesOf, type Placed, type Source } from "./comments";

interface Props {
  comments: Comments;
  source: Source;
  file: FileChange;
  /** Those on this file. */
  placed: Placed[];
}

/** Moves the focus among a diff's lines, which share one stop for the Tab key. */
function step(event: KeyboardEvent, by: number) {
  const line = event.currentTarget as HTMLElement;
  const lines = [...(line.closest("pre")?.querySelectorAll<HTMLElement>("[data-number]") ?? [])];
  lines[Math.max(0, Math.min(lines.length - 1, lines.indexOf(line) + by))]?.focus();
}

/** A file's diff, in which a line opens its comment. */
export function CommentedDiff({ comments, source, file, placed }: Props) {
  const lines = linesOf(file);
  const first = lines.findIndex(({ number }) => number !== undefined);

  function commentable({ text, kind, number }: DiffLine, index: number) {
    if (number === undefined) return;
    const own = placed.filter((comment) => comment.index === index);
    const open = () => {
      comments.editing.value = own[0] ?? {
        id: randomId(),
        source,
        path: file.path,
        text: "",
        ...anchorAt(lines, index),
      };
    };
    const onKeyDown = (event: KeyboardEvent) =>
      press(event, {
        Enter: open,
        " ": open,
        ArrowUp: () => step(event, -1),
        ArrowDown: () => step(event, 1),
        PageUp: () => step(event, -20),
        PageDown: () => step(event, 20),
      });
    return (
      <>
        {/* biome-ignore lint/a11y/useSemanticElements: the text of a button cannot be selected */}
        <span
          role="button"
          class={kind}
          data-number={number}
          tabIndex={index === first ? 0 : -1}
          aria-haspopup="dialog"
          aria-label={t("Comment on line {0}: {1}", String(number), text)}
          onClick={() => getSelection()?.type !== "Range" && open()}
          onKeyDown={onKeyDown}
        >
          {text}
          {"\n"}
        </span>
        {own.map((comment) => (
          <CommentButton key={comment.id} comments={comments} comment={comment} />
        ))}
      </>
    );
  }

  return <Lines lines={lines} draw={commentable} />;
}

/** A comment, which opens when it is pressed. Away from its line, it quotes that. */
export function CommentButton({
  comments,
  comment,
  quotes,
}: {
  comments: Comments;
  comment: Placed;
  quotes?: boolean;
}) {
  const open = () => {
    comments.editing.value = comment;
  };
  return (
    <button type="button" class="comment" aria-haspopup="dialog" onClick={open}>
      {quotes && <Quotation comment={comment} />}
      <span class="verbatim" dir="auto">
        {comment.text.trim()}
      </span>
    </button>
  );
}

const tones: Record<string, string> = { "+": "plus", "-": "minus" };

export function Quotation({ comment }: { comment: Comment & Pick<Placed, "outdated"> }) {
  const { path, number, line, source, outdated } = comment;
  return (
    <span class="quotation">
      <small>
        <code>{revealed(`${path}:${number}`)}</code> {source.title}{" "}
        {outdated && <span class="tag warn">{t("no longer in the diff")}</span>}
      </small>
      <code class={`verbatim ${tones[line.charAt(0)] ?? ""}`}>{revealed(line)}</code>
    </span>
  );
}
