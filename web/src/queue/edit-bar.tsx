import { t } from "../i18n";
import type { OpenSession } from "../model/session";
import { attempt } from "../state/notices";
import { Button } from "../ui/button";

export function EditBar({ session: { edit } }: { session: OpenSession }) {
  const state = edit.state.value;
  const elsewhere = edit.elsewhere.value;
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
