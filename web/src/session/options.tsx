import { useState } from "preact/hooks";
import type { Session, SessionPatch } from "../api/types";
import { t } from "../i18n";
import { update } from "../model/actions";
import { Button } from "../ui/button";
import { Form } from "../ui/form";
import { Modal } from "../ui/modal";

const minute = 60_000;

export function Options({ info, onClose }: { info: Session; onClose(): void }) {
  const [before] = useState({
    title: info.title,
    cost: String(info.budget?.cost || ""),
    minutes: String((info.budget?.timeMs ?? 0) / minute || ""),
    grants: info.grants?.join("\n") ?? "",
    trusted: info.trusted ? "on" : "",
  });

  // Only what was changed is sent: setting a budget starts it afresh.
  async function save(field: (name: string) => string) {
    const changed = (name: keyof typeof before) => field(name).replaceAll("\r", "") !== before[name];
    const patch: SessionPatch = {};
    if (changed("title")) patch.title = field("title").trim();
    if (changed("trusted")) patch.trusted = field("trusted") === "on";
    if (changed("grants"))
      patch.grants = field("grants")
        .split("\n")
        .flatMap((rule) => rule.trim() || []);
    if (changed("cost") || changed("minutes")) {
      patch.budget = { cost: Number(field("cost")), timeMs: Math.round(Number(field("minutes")) * minute) };
    }
    await update(info.sessionId, patch);
    onClose();
  }

  const limit = (name: "cost" | "minutes", label: string) => (
    <label class="field">
      {label}
      <input name={name} type="number" min={0} step="any" placeholder={t("No limit")} defaultValue={before[name]} />
    </label>
  );
  return (
    <Modal title={t("Session options")} onClose={onClose}>
      <Form submit={save}>
        <label class="field">
          {t("Name")}
          <input name="title" autofocus autocomplete="off" maxLength={500} defaultValue={before.title} />
        </label>
        <div class="pair">
          {limit("cost", t("Pause after spending (US$)"))}
          {limit("minutes", t("Pause after running (minutes)"))}
        </div>
        {info.budget && <small>{t("Changing a limit starts the count anew.")}</small>}
        <label class="field">
          {t("Allowed in this session, one rule a line")}
          <textarea
            class="mono"
            name="grants"
            rows={3}
            spellcheck={false}
            placeholder="git push*"
            defaultValue={before.grants}
          />
        </label>
        <label class="check">
          <input name="trusted" type="checkbox" defaultChecked={info.trusted} />
          {t("Trust this folder's pi extensions, skills and settings")}
        </label>
        <div class="actions">
          <Button kind="primary" type="submit">
            {t("Save")}
          </Button>
        </div>
      </Form>
    </Modal>
  );
}
