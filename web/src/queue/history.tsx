import { get } from "../api/http";
import type { HistoryPage } from "../api/types";
import { t } from "../i18n";
import { dateTime } from "../i18n/format";
import { withFileNames } from "../lib/attached";
import type { Queue } from "../model/queue";
import { attempt } from "../state/notices";
import { Button } from "../ui/button";
import { Images } from "../ui/images";
import { Modal } from "../ui/modal";
import { Pages } from "../ui/pages";

const fates = {
  delivered: "Delivered",
  completed: "Done",
  removed: "Removed",
  retrieved: "Taken back",
  merged: "Joined",
} as const;

export function History({ queue, onClose }: { queue: Queue; onClose(): void }) {
  return (
    <Modal title={t("History")} onClose={onClose}>
      <Pages read={(before, signal) => get<HistoryPage>(queue.path("history"), { before }, signal)}>
        {(pages) => {
          const rows = pages.flatMap((page) => page.rows);
          if (rows.length === 0) return <p class="placeholder">{t("No row has left the queue yet.")}</p>;
          return (
            <ul class="items">
              {rows.map((row) => (
                <li key={row.id}>
                  <div>
                    <p class="clamp verbatim">{withFileNames(row.text)}</p>
                    <Images images={row.images} />
                    <small>
                      {t(fates[row.fate])} · {dateTime(row.at)}
                    </small>
                  </div>
                  <Button onClick={() => attempt(queue.requeue([row.id]).finally(onClose))}>{t("Queue again")}</Button>
                </li>
              ))}
            </ul>
          );
        }}
      </Pages>
    </Modal>
  );
}
