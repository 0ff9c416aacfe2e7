import { useState } from "preact/hooks";
import { post } from "../api/http";
import type { NewSession, Plan } from "../api/types";
import { ModelPicker, ModePicker } from "../composer/pickers";
import { t } from "../i18n";
import { folderOffers } from "../model/offers";
import { PlanDialog } from "../plan/dialog";
import { SessionOptions, tidied } from "../plan/options";
import { Line } from "../ui/fields";
import { FolderButton } from "../ui/folder-button";
import { FolderPicker } from "../ui/folders";

export function AddSchedule({ cwd, onAdd, onClose }: { cwd: string; onAdd(): void; onClose(): void }) {
  const [name, setName] = useState("");
  const [cron, setCron] = useState("");
  const [zone, setZone] = useState(() => Intl.DateTimeFormat().resolvedOptions().timeZone);
  const [session, setSession] = useState<NewSession>({ cwd });
  const [whole, setWhole] = useState(false);
  const [picking, setPicking] = useState(false);
  const choose = (change: Partial<NewSession>) => setSession({ ...session, ...change });
  const schedule = { name: name.trim(), cron: cron.trim(), zone: zone.trim(), session: tidied(session) };

  const above = (
    <>
      <Line label={t("Name")} autofocus maxLength={200} value={name} onChange={setName} />
      <div class="pair">
        <Line label={t("Cron line")} required placeholder="0 2 * * 1-5" value={cron} onChange={setCron} />
        <Line label={t("Time zone")} value={zone} onChange={setZone} />
      </div>
      <small>{t("Minute, hour, day, month and weekday, or a word such as @daily.")}</small>
      <div class="where">
        <FolderButton cwd={session.cwd} onClick={() => setPicking(true)} />
        <ModePicker mode={session.mode} onPick={(mode) => choose({ mode })} />
        <ModelPicker offers={folderOffers(session.cwd)} chosen={session.model} onPick={(model) => choose({ model })} />
        <div class="tabs">
          <button type="button" aria-pressed={!whole} onClick={() => setWhole(false)}>
            {t("A plan")}
          </button>
          <button type="button" aria-pressed={whole} onClick={() => setWhole(true)}>
            {t("One message")}
          </button>
        </div>
      </div>
    </>
  );
  return (
    <>
      <PlanDialog
        title={t("Add a schedule")}
        action={t("Save")}
        keptAs="schedule"
        whole={whole}
        above={above}
        besides={schedule}
        submit={(plan: Plan, key) => post("schedules", { ...schedule, plan }, key).finally(onAdd)}
        onClose={onClose}
      >
        <SessionOptions options={session} onChange={choose} />
      </PlanDialog>
      {picking && (
        <FolderPicker start={session.cwd} onPick={(cwd) => choose({ cwd })} onClose={() => setPicking(false)} />
      )}
    </>
  );
}
