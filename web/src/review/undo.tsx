import { useState } from "preact/hooks";
import { conflictsOf, post } from "../api/http";
import type { Undone } from "../api/types";
import { t } from "../i18n";
import type { OpenSession } from "../model/session";
import { notify } from "../state/notices";
import { useAction } from "../ui/action";
import { Button } from "../ui/button";
import { Modal } from "../ui/modal";
import { Conflict } from "./outcome";

interface UndoProps {
  session: OpenSession;
  label: string;
  rowId: string;
  /** Only this one of the row's files. */
  path?: string;
}

export function UndoButton({ session, label, rowId, path }: UndoProps) {
  const [busy, run] = useAction();
  const [conflicts, setConflicts] = useState<string[]>();

  async function undo(agent?: boolean, key?: string) {
    const done = await post<Undone>(session.path("runs", rowId, "undo"), { path, agent }, key);
    setConflicts(undefined);
    session.reworked();
    if (done.handedTo) notify({ text: t("The agent has been asked.") });
    else if (!done.run) notify({ text: t("There was nothing to change.") });
    else notify({ text: t("{0} file|files changed.", (done.run.files?.length ?? 0) + (done.run.omitted ?? 0)) });
  }

  return (
    <>
      <Button aria-busy={busy} onClick={() => run(() => undo().catch((error) => setConflicts(conflictsOf(error))))}>
        {label}
      </Button>
      {conflicts && (
        <Modal title={label} onClose={() => setConflicts(undefined)}>
          <Conflict
            why={t("Nothing was changed, as later work conflicts in these files:")}
            files={conflicts}
            handOver={(key) => undo(true, key)}
          />
        </Modal>
      )}
    </>
  );
}
