import { t } from "../i18n";
import { attempt, dismiss, notices } from "../state/notices";
import { IconButton } from "./button";
import { backToComposer } from "./focus";

export function Notices() {
  return (
    <div class="notices" aria-live="polite">
      {notices.value.map((notice) => (
        <div key={notice.text} class={`notice ${notice.error ? "bad" : ""}`}>
          <span>{notice.text}</span>
          {notice.undo && (
            <button
              type="button"
              class="link"
              onClick={() => {
                dismiss(notice);
                backToComposer();
                if (notice.undo) attempt(notice.undo());
              }}
            >
              {t("Undo")}
            </button>
          )}
          <IconButton icon="close" label={t("Dismiss")} onClick={() => dismiss(notice)} />
        </div>
      ))}
    </div>
  );
}
