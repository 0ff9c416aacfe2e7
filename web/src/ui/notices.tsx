import { t } from "../i18n";
import { attempt, dismiss, type Notice, notices } from "../state/notices";
import { IconButton } from "./button";
import { backToComposer } from "./focus";

export function Notices() {
  return (
    <div class="notices" aria-live="polite">
      {notices.value.map((notice) => (
        <NoticeView key={notice} notice={notice} />
      ))}
    </div>
  );
}

function NoticeView({ notice }: { notice: Notice }) {
  const { text, error, undo } = notice;
  return (
    <div class={`notice ${error ? "bad" : ""}`}>
      <span>{text}</span>
      {undo && (
        <button
          type="button"
          class="link"
          onClick={() => {
            dismiss(notice);
            backToComposer();
            attempt(undo());
          }}
        >
          {t("Undo")}
        </button>
      )}
      <IconButton icon="close" label={t("Dismiss")} onClick={() => dismiss(notice)} />
    </div>
  );
}
