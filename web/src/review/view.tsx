import { get } from "../api/http";
import type { FolderDiff, RunPage } from "../api/types";
import { t } from "../i18n";
import type { OpenSession } from "../model/session";
import { Await, useLoad } from "../ui/load";
import { Pages } from "../ui/pages";
import { Files } from "./files";
import { Runs } from "./runs";

export function Review({ session }: { session: OpenSession }) {
  const version = `${session.status.value} ${session.busy.value} ${session.info.value?.queued}`;
  const folder = useLoad((signal) => get<FolderDiff>(session.path("diff"), {}, signal), [version]);
  return (
    <section class="scroller review" tabIndex={0} aria-label={t("Review")}>
      <div class="column sections">
        <h2>{t("Runs")}</h2>
        <Pages read={(before, signal) => get<RunPage>(session.path("runs"), { before }, signal)} version={version}>
          {(pages) => <Runs session={session} runs={pages.flatMap((page) => page.runs)} />}
        </Pages>
        <h2>
          {t("Uncommitted changes")} {folder.value?.branch && <code class="tag">{folder.value.branch}</code>}
        </h2>
        <Await loaded={folder}>
          {({ git, files, omitted }) =>
            files.length > 0 ? (
              <Files files={files} omitted={omitted} />
            ) : (
              <p class="quiet-text">
                {git ? t("Everything is committed.") : t("This folder is not in a git repository.")}
              </p>
            )
          }
        </Await>
      </div>
    </section>
  );
}
