import { useState } from "preact/hooks";
import { conflictOf, type FilesConflict, post } from "../api/http";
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
  /** The whole task that the row began. */
  task?: boolean;
}

export function UndoButton({ session, label, rowId, path, task }: UndoProps) {
  const [busy, run] = useAction();
  const [conflict, setConflict] = useState<FilesConflict>();

  async function undo(agent?: boolean, key?: string) {
    const done = await post<Undone>(session.path("runs", rowId, "undo"), { path, task, agent }, key);
    setConflict(undefined);
    session.reworked();
    if (done.handedTo) notify({ text: t("The agent has been asked.") });
    else if (!done.run) notify({ text: t("There was nothing to change.") });
    else notify({ text: t("{0} file|files changed.", (done.run.files?.length ?? 0) + (done.run.omitted ?? 0)) });
  }

  return (
    <>
      <Button aria-busy={busy} onClick={() => run(() => undo().catch((error) => setConflict(conflictOf(error))))}>
        {label}
      </Button>
      {conflict && (
        <Modal title={label} onClose={() => setConflict(undefined)}>
          <Conflict {...conflict} handOver={(key) => undo(true, key)} />
        </Modal>
      )}
    </>
  );
}
