import type { Signal } from "@preact/signals";
import { post } from "../api/http";
import type { Run, Undone } from "../api/types";
import { t } from "../i18n";
import type { OpenSession } from "../model/session";
import { notify } from "../state/notices";
import { useAction } from "../ui/action";
import { Banner } from "../ui/banner";
import { Button } from "../ui/button";
import { Form } from "../ui/form";
import { Modal } from "../ui/modal";
import { Outcome } from "./outcome";
import { isReversal, isRewound, textOf } from "./record";

/** The rows that a rewind took out, until they are queued again or dismissed. */
export type Offer = Signal<{ by: string; rowIds: string[] } | null>;

interface Props {
  session: OpenSession;
  /** Newest first. */
  runs: Run[];
  offer: Offer;
}

export function Rewind({ session, runs, offer, rowId, onClose }: Props & { rowId: string; onClose(): void }) {
  const since = runs.slice(0, runs.findIndex((run) => run.rowId === rowId) + 1);
  const going = since.filter((run) => !isReversal(run) && !isRewound(run, runs)).reverse();
  async function rewind() {
    const { run, again } = await post<Undone>(session.path("runs", rowId, "rewind"));
    offer.value = run && again ? { by: run.rowId, rowIds: again } : null;
    session.reworked();
    onClose();
  }
  return (
    <Modal title={t("Rewind")} onClose={onClose}>
      <Form submit={rewind}>
        <p>{t("The folder and the conversation go back to before {0} row|rows:", going.length)}</p>
        <ul class="named" tabIndex={0}>
          {going.map((run) => (
            <li key={run.rowId} class="clip" dir="auto">
              {textOf(run)}
            </li>
          ))}
        </ul>
        <p>{t("Your own edits since then go too. Commits and ignored files stay. You can undo the rewind.")}</p>
        <div class="actions">
          <Button onClick={onClose}>{t("Cancel")}</Button>
          <Button kind="danger" type="submit">
            {t("Rewind")}
          </Button>
        </div>
      </Form>
    </Modal>
  );
}

export function Again({ session, runs, offer }: Props) {
  const [busy, run] = useAction();
  const { by, rowIds = [] } = offer.value ?? {};
  if (!runs.some((run) => run.rowId === by && !run.undoneBy)) return null;
  const dismiss = () => {
    offer.value = null;
  };
  // Every tab uses the same key, so the rows are queued once.
  async function queue() {
    await session.queue.requeue(rowIds, `again-${session.id}-${by}`);
    dismiss();
    notify({ text: t("{0} row|rows added.", rowIds.length) });
  }
  const texts = runs.filter((run) => rowIds.includes(run.rowId)).map((run) => textOf(run).split("\n")[0]);
  return (
    <Outcome key={by}>
      <Banner
        icon="clock"
        title={t("The rewind took out {0} row|rows.", rowIds.length)}
        detail={texts.reverse().join("\n")}
      >
        <Button kind="primary" aria-busy={busy} onClick={() => run(queue)}>
          {t("Queue again")}
        </Button>
        <Button onClick={dismiss}>{t("Dismiss")}</Button>
      </Banner>
    </Outcome>
  );
}
