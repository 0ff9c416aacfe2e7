import { t } from "../i18n";
import { shortPath } from "../state/names";
import { Icon } from "./icon";

export function FolderButton({ cwd, onClick }: { cwd: string; onClick(): void }) {
  return (
    <button type="button" class="button" title={t("Choose a folder")} onClick={onClick}>
      <Icon name="folder" />
      <span class="unseen">{t("Choose a folder")}</span>
      <span class="clip">{shortPath(cwd)}</span>
      <Icon name="chevron" />
    </button>
  );
}
