import { t } from "../i18n";
import { FileLink } from "../text/file-link";

/** Leads to the file that a call names: to the first line that it changed or read. */
export function OpenedFile({ input: { path, offset }, diff }: { input: Record<string, unknown>; diff?: string }) {
  if (typeof path !== "string" || !path) return null;
  const line = /^[+-] *(\d+) /m.exec(diff ?? "")?.[1] ?? (typeof offset === "number" ? String(offset) : undefined);
  return (
    <p class="opened-file clip">
      <FileLink place={{ path, line }}>{t("Open {0}", path)}</FileLink>
    </p>
  );
}
