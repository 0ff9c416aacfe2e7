import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { get } from "../api/http";
import type { FolderDiff, Report } from "../api/types";
import { t } from "../i18n";
import type { OpenSession } from "../model/session";
import { Await } from "../ui/load";
import { CommentBar } from "./comment-bar";
import { commentsOn } from "./comments";
import { Files } from "./files";
import { useLive } from "./live";
import { MergeBar, Merging } from "./merge";
import { Needs } from "./needs";
import { Remarks } from "./outcome";
import { Runs } from "./runs";
import { Tasks } from "./tasks";

const scrolledTo = new WeakMap<OpenSession, number>();

export function Review({ session }: { session: OpenSession }) {
  const scroller = useRef<HTMLElement>(null);
  useLayoutEffect(() => scroller.current?.scrollTo(0, scrolledTo.get(session) ?? 0), []);
  return (
    <section
      ref={scroller}
      class="scroller review"
      tabIndex={0}
      aria-label={t("Review")}
      onScroll={(event) => scrolledTo.set(session, event.currentTarget.scrollTop)}
    >
      <div class="column sections">
        <Morning session={session} />
        <FolderChanges session={session} />
        <h2>{t("Runs")}</h2>
        <Runs session={session} />
      </div>
      <CommentBar comments={commentsOn(session.id)} />
    </section>
  );
}

/** What needs a person comes first, as a long night's tasks fill many screens. */
function Morning({ session }: { session: OpenSession }) {
  const [merging, setMerging] = useState(false);
  const { worktree, inboxStamp, aside, pauseReason, status } = session.info.value ?? {};
  const version = [session.workVersion.value, inboxStamp, aside?.length, pauseReason];
  const report = useLive(session, "report", () => get<Report>(session.path("report")), version);
  const isOpen = status !== "archived";
  const unmerged = report.value?.needs.some(({ kind }) => kind === "merge");
  return (
    <>
      {worktree && isOpen && <MergeBar worktree={worktree} unmerged={unmerged} onMerge={() => setMerging(true)} />}
      {worktree && merging && <Merging session={session} worktree={worktree} onClose={() => setMerging(false)} />}
      <Await loaded={report}>
        {(report) => (
          <>
            {isOpen && <Needs report={report} />}
            {report.tasks.length > 0 && <Tasks session={session} report={report} />}
          </>
        )}
      </Await>
    </>
  );
}

function FolderChanges({ session }: { session: OpenSession }) {
  // A call's result is the only sign that a run under way may have changed the folder.
  const lastResult = session.transcript.messages.value.findLast(({ role }) => role === "toolResult")?.key;
  const version = [session.workVersion.value, lastResult];
  const folder = useLive(session, "folder", () => get<FolderDiff>(session.path("diff")), version);
  const { base, branch } = folder.value ?? {};
  const unchanged = base ? t("Nothing differs from {0}.", base) : t("Everything is committed.");
  return (
    <>
      <h2>
        {base ? t("Changes against {0}", base) : t("Uncommitted changes")}{" "}
        {branch && !session.info.value?.worktree && <code class="tag">{branch}</code>}
      </h2>
      <Await loaded={folder}>
        {({ git, files, omitted, remarks }) => (
          <>
            <Remarks remarks={remarks} />
            <Files session={session} source={{ id: "folder" }} files={files} omitted={omitted} />
            {files.length === 0 && (
              <p class="quiet-text">{git ? unchanged : t("This folder is not in a git repository.")}</p>
            )}
          </>
        )}
      </Await>
    </>
  );
}
