import { t } from "../i18n";
import { archive } from "../model/actions";
import { Button } from "../ui/button";
import { Form } from "../ui/form";
import { Modal } from "../ui/modal";

/** Asks before archiving a session that is at work or has a terminal: Undo reopens it, but cannot bring back what was stopped. */
export function Archiving({ id, atWork, onClose }: { id: string; atWork: boolean; onClose(): void }) {
  return (
    <Modal title={t("Stop this session and archive it?")} onClose={onClose}>
      <Form submit={() => archive(id)}>
        {atWork && <p>{t("It is still at work. Its run and its background jobs will end. Its queue is kept.")}</p>}
        <p>{t("Any terminal of this session will end, with all that runs in it.")}</p>
        <div class="actions">
          <Button autofocus onClick={onClose}>
            {t("Cancel")}
          </Button>
          <Button kind="danger" type="submit">
            {t("Stop and archive")}
          </Button>
        </div>
      </Form>
    </Modal>
  );
}
