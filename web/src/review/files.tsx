import type { FileChange } from "../api/types";
import { t } from "../i18n";
import { revealed } from "../lib/plain";
import { Diff } from "../text/diff";
import { More } from "../ui/button";
import { Fold } from "../ui/fold";
import { usePortion } from "../ui/portion";
import { sum } from "./sum";

const filesAtOnce = 50;
const fileStatuses = { added: "Added", modified: "Modified", deleted: "Deleted", renamed: "Renamed" } as const;

export function Counts({ files }: { files: FileChange[] }) {
  return (
    <span class="counts">
      <span class="plus">+{sum(files, (file) => file.added)}</span>{" "}
      <span class="minus">−{sum(files, (file) => file.removed)}</span>
    </span>
  );
}

/** The summary has already named the file. */
const withoutHeader = (diff: string) => diff.slice(Math.max(0, diff.search(/^@@/m)));

interface FilesProps {
  files: FileChange[];
  /** How many more the server left out. */
  omitted?: number;
  open?: boolean;
}

export function Files({ files, omitted = 0, open }: FilesProps) {
  const { shown, left, more } = usePortion(files, filesAtOnce);
  return (
    <div class="ledger">
      {shown.map((file) => {
        const summary = (
          <>
            <code class="path">{revealed(file.path)}</code>
            <small>{t(fileStatuses[file.status])}</small>
            <Counts files={[file]} />
          </>
        );
        return (
          <Fold key={file.path} class="file" summary={summary} open={open}>
            {file.diff && <Diff text={withoutHeader(file.diff)} />}
            {(file.truncated || !file.diff) && (
              <p class="quiet-text">
                {file.truncated ? t("The diff is too long to show whole.") : t("There is no text to compare.")}
              </p>
            )}
          </Fold>
        );
      })}
      {left > 0 && <More onClick={more}>{t("{0} more file|files", left + omitted)}</More>}
      {left === 0 && omitted > 0 && <p class="placeholder">{t("{0} more changed file|files not listed.", omitted)}</p>}
    </div>
  );
}
