import { t } from "../i18n";
import type { OpenSession } from "../model/session";
import { attempt } from "../state/notices";
import { Button } from "../ui/button";
import { useLasting } from "../ui/lasting";

export function EditBar({ session: { edit, queue } }: { session: OpenSession }) {
  const state = edit.state.value;
  // The stream and the replies to this page's own requests arrive in either order.
  const elsewhere = useLasting(Boolean(queue.view.value?.editing) && !edit.attached.value, 300);
  if (!state && !elsewhere) return null;
  let text = t("Editing {0} row|rows", Object.keys(state?.drafts ?? {}).length);
  if (!edit.attached.value) text = t("This edit was interrupted. You can still save it.");
  if (elsewhere) text = t("The queue is being edited elsewhere.");
  return (
    <div class="edit-bar">
      <span role="status">{text}</span>
      <div class="actions">
        {elsewhere && <Button onClick={() => attempt(edit.endOther())}>{t("End that edit")}</Button>}
        {state && <Button onClick={() => attempt(edit.cancel())}>{t("Cancel")}</Button>}
        {state && (
          <Button kind="primary" disabled={elsewhere} onClick={() => attempt(edit.save())}>
            {t("Save")}
          </Button>
        )}
      </div>
    </div>
  );
}
