import { useState } from "preact/hooks";
import { get } from "../api/http";
import type { FolderDiff, RunPage } from "../api/types";
import { t } from "../i18n";
import type { OpenSession } from "../model/session";
import { Await, useLoad } from "../ui/load";
import { Pages } from "../ui/pages";
import { Files } from "./files";
import { MergeBar, Merging } from "./merge";
import { Remarks } from "./outcome";
import { TaskReport } from "./report";
import { Runs } from "./runs";

let beganOnButton = false;

/** The second half of a double click would hit whatever has taken the button's place, such as Redo or a confirmation. */
function ignoreRepeat(event: MouseEvent) {
  if (event.detail < 2) {
    beganOnButton = !!(event.target as Element).closest(".button");
  } else if (beganOnButton) {
    event.preventDefault();
    event.stopPropagation();
  }
}

export function Review({ session }: { session: OpenSession }) {
  const version = session.workVersion.value;
  const worktree = session.info.value?.worktree;
  const [merging, setMerging] = useState(false);
  const merge = () => setMerging(true);
  const folder = useLoad((signal) => get<FolderDiff>(session.path("diff"), {}, signal), [version]);
  const { base, branch } = folder.value ?? {};
  const unchanged = base ? t("Nothing differs from {0}.", base) : t("Everything is committed.");
  return (
    <section class="scroller review" tabIndex={0} aria-label={t("Review")} onClickCapture={ignoreRepeat}>
      <div class="column sections">
        {worktree && session.status.value !== "archived" && <MergeBar worktree={worktree} onMerge={merge} />}
        {worktree && merging && <Merging session={session} worktree={worktree} onClose={() => setMerging(false)} />}
        <TaskReport session={session} onMerge={merge} />
        <h2>{t("Runs")}</h2>
        <Pages read={(before, signal) => get<RunPage>(session.path("runs"), { before }, signal)} version={version}>
          {(pages) => <Runs session={session} pages={pages} />}
        </Pages>
        <h2>
          {base ? t("Changes against {0}", base) : t("Uncommitted changes")}{" "}
          {branch && !worktree && <code class="tag">{branch}</code>}
        </h2>
        <Await loaded={folder}>
          {({ git, files, omitted, remarks }) => (
            <>
              <Remarks remarks={remarks} />
              {files.length > 0 ? (
                <Files files={files} omitted={omitted} />
              ) : (
                <p class="quiet-text">{git ? unchanged : t("This folder is not in a git repository.")}</p>
              )}
            </>
          )}
        </Await>
      </div>
    </section>
  );
}
