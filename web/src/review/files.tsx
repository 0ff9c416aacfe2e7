import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import type { FileChange } from "../api/types";
import { t } from "../i18n";
import { revealed } from "../lib/plain";
import { Diff } from "../text/diff";
import { More } from "../ui/button";
import { Fold } from "../ui/fold";
import { usePortion } from "../ui/portion";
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

interface FilesProps {
  files: FileChange[];
  /** How many more the server left out. */
  omitted?: number;
  open?: boolean;
  /** What can be done with a file. */
  action?(file: FileChange): ComponentChildren;
}

export function Files({ files, omitted = 0, open, action }: FilesProps) {
  const { shown, left, more } = usePortion(files, filesAtOnce);
  return (
    <div class="ledger">
      {shown.map((file) => (
        <File key={file.path} file={file} open={open} action={action} />
      ))}
      {left > 0 && <More onClick={more}>{t("{0} more file|files", left + omitted)}</More>}
      {left === 0 && omitted > 0 && <p class="placeholder">{t("{0} more changed file|files not listed.", omitted)}</p>}
    </div>
  );
}

function File({ file, open, action }: { file: FileChange } & Pick<FilesProps, "open" | "action">) {
  const patch = useMemo(() => readPatch(file.diff), [file.diff]);
  const peculiar = peculiarity(patch);
  const summary = (
    <>
      <span class="path">
        <code>{revealed(file.from ? `${file.from} → ${file.path}` : file.path)}</code>{" "}
        {peculiar && <span class="tag">{t(peculiar)}</span>}
      </span>
      <small>{t(fileStatuses[file.status])}</small>
      <Counts files={[file]} />
    </>
  );
  return (
    <Fold class="file" summary={summary} open={open}>
      {patch.hunks && <Diff text={patch.hunks} />}
      {(file.truncated || !patch.hunks) && (
        <p class="quiet-text">
          {file.truncated ? t("The diff is too long to show whole.") : t("There is no text to compare.")}
        </p>
      )}
      <div class="actions">{action?.(file)}</div>
    </Fold>
  );
}
