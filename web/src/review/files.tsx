import type { ComponentChildren } from "preact";
import { useLayoutEffect, useMemo } from "preact/hooks";
import type { FileChange } from "../api/types";
import { t } from "../i18n";
import { revealed } from "../lib/plain";
import type { OpenSession } from "../model/session";
import { More } from "../ui/button";
import { Fold } from "../ui/fold";
import { usePortion } from "../ui/portion";
import { CommentButton, CommentedDiff } from "./commented-diff";
import { commentsOn, type Source } from "./comments";
import { peculiarity, readPatch } from "./patch";
import { sum } from "./sum";

const filesAtOnce = 50;
const fileStatuses = { added: "Added", modified: "Modified", deleted: "Deleted", renamed: "Renamed" } as const;

export function Counts({ files }: { files: Pick<FileChange, "added" | "removed">[] }) {
  return (
    <span class="counts">
      <span class="plus">+{sum(files, (file) => file.added)}</span>{" "}
      <span class="minus">−{sum(files, (file) => file.removed)}</span>
    </span>
  );
}

/** Whether files are few enough to be shown open. */
export const areFew = (files: FileChange[] = []) => files.length <= 3;

interface FilesProps {
  session: OpenSession;
  source: Source;
  files?: FileChange[];
  /** How many more the server left out. */
  omitted?: number;
  open?: boolean;
  /** What can be done with a file. */
  action?(file: FileChange): ComponentChildren;
}

const none: FileChange[] = [];

export function Files({ files = none, omitted = 0, ...rest }: FilesProps) {
  const { shown, left, more } = usePortion(files, filesAtOnce);
  useLayoutEffect(() => commentsOn(rest.session.id).see(rest.source, files), [files]);
  if (files.length === 0) return null;
  return (
    <div class="ledger">
      {shown.map((file) => (
        <File key={file.path} file={file} {...rest} />
      ))}
      {left > 0 && <More onClick={more}>{t("{0} more file|files", left + omitted)}</More>}
      {left === 0 && omitted > 0 && <p class="placeholder">{t("{0} more changed file|files not listed.", omitted)}</p>}
    </div>
  );
}

function File({ session, source, file, open, action }: { file: FileChange } & FilesProps) {
  const patch = useMemo(() => readPatch(file.diff), [file.diff]);
  const peculiar = peculiarity(patch);
  const comments = commentsOn(session.id);
  const placed = comments.all.value.filter((comment) => comment.source.id === source.id && comment.path === file.path);
  const summary = (
    <>
      <span class="path">
        <code>{revealed(file.from ? `${file.from} → ${file.path}` : file.path)}</code>{" "}
        {peculiar && <span class="tag">{t(peculiar)}</span>}{" "}
        {placed.length > 0 && <span class="tag live">{t("{0} comment|comments", placed.length)}</span>}
      </span>
      <small>{t(fileStatuses[file.status])}</small>
      <Counts files={[file]} />
    </>
  );
  return (
    <Fold class="file" name={`${session.id} ${source.id} ${file.path}`} summary={summary} open={open}>
      {placed.map(
        (comment) =>
          comment.outdated && <CommentButton key={comment.id} comments={comments} comment={comment} quotes />,
      )}
      {patch.hunks && <CommentedDiff comments={comments} source={source} file={file} placed={placed} />}
      {(file.truncated || !patch.hunks) && (
        <p class="quiet-text">
          {file.truncated ? t("The diff is too long to show whole.") : t("There is no text to compare.")}
        </p>
      )}
      <div class="actions">{action?.(file)}</div>
    </Fold>
  );
}
