import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { get, messageOf } from "../api/http";
import type { Report } from "../api/types";
import { refresher } from "../lib/refresher";
import { rest } from "../lib/rest";
import type { OpenSession } from "../model/session";
import { Await } from "../ui/load";
import { Needs } from "./needs";
import { Tasks } from "./tasks";

/** A long report takes a while to make, and quick rows would ask for one after another. */
const betweenReadsMs = 400;

function useReport(session: OpenSession) {
  const [state, setState] = useState<{ value?: Report; error?: string }>({});
  const reload = useMemo(
    () =>
      refresher(async () => {
        await get<Report>(session.path("report")).then(
          (value) => setState({ value }),
          (error) => setState({ error: messageOf(error) }),
        );
        await rest(betweenReadsMs);
      }),
    [session],
  );
  const { inboxStamp, aside, pauseReason } = session.info.value ?? {};
  useLayoutEffect(() => void reload(), [session.workVersion.value, inboxStamp, aside?.length, pauseReason]);
  return { ...state, reload };
}

export function TaskReport({ session, onMerge }: { session: OpenSession; onMerge(): void }) {
  return (
    <Await loaded={useReport(session)}>
      {(report) => (
        <>
          {report.tasks.length > 0 && <Tasks report={report} />}
          {report.needs.length > 0 && session.status.value !== "archived" && (
            <Needs report={report} onMerge={onMerge} />
          )}
        </>
      )}
    </Await>
  );
}
