import { useRef, useState } from "preact/hooks";
import { ApiError } from "../api/http";
import type { Mode } from "../api/types";
import { type Phrase, t } from "../i18n";
import { Button } from "../ui/button";
import { Check, Line } from "../ui/fields";
import { Form } from "../ui/form";
import { Choice, modeNames, translated } from "./choice";
import type { FileProps } from "./file";

interface Amount {
  label: Phrase;
  /** The milliseconds in the unit that is typed, if it is a time. */
  unitMs?: number;
  /** Zero is no limit, and shows as an empty field. */
  optional?: boolean;
}

const amounts: Record<string, Amount> = {
  "unattended.gateTimeoutMs": { label: "Wait for a yes (seconds; 0 denies at once)", unitMs: 1000 },
  "unattended.dialogTimeoutMs": { label: "Wait on a question or a plan (minutes)", unitMs: 60_000 },
  "budget.cost": { label: "Pause after spending (US$)", optional: true },
  "budget.timeMs": { label: "Pause after running (minutes)", unitMs: 60_000, optional: true },
};

const webhook = "notify.webhook";

function settingOf(key: string, typed: string) {
  const amount = amounts[key];
  if (!amount) return typed.trim();
  return amount.unitMs ? Math.round(Number(typed) * amount.unitMs) : Number(typed);
}

export function Values({ settings: { values, revision }, change }: FileProps) {
  /** What was typed, by key. Only that is sent. */
  const [draft, setDraft] = useState<Record<string, string>>({});
  const [saved, setSaved] = useState(false);
  /** The revision that was on screen when the draft was begun. */
  const basis = useRef<string>(undefined);
  const dirty = Object.keys(draft).length > 0;
  if (!dirty) basis.current = undefined;

  function edit(key: string, text?: string) {
    basis.current ??= revision;
    setSaved(false);
    setDraft(({ [key]: _, ...others }) => (text === undefined ? others : { ...others, [key]: text }));
  }
  async function save() {
    if (!dirty) return;
    const set = Object.fromEntries(Object.entries(draft).map(([key, text]) => [key, settingOf(key, text)]));
    try {
      await change({ revision: basis.current ?? revision, set });
    } catch (error) {
      // The person is now told, and sees the file's values beside their own.
      if (error instanceof ApiError && error.status === 409) basis.current = undefined;
      throw error;
    }
    basis.current = undefined;
    setDraft((now) => Object.fromEntries(Object.entries(now).filter(([key, text]) => draft[key] !== text)));
    setSaved(true);
  }

  const inForce = (key: string, text: string) => key in draft && <small>{t("Now: {0}", text)}</small>;
  return (
    <Form submit={save}>
      <div>
        <Choice
          label={t("Mode of new sessions")}
          value={(draft.mode ?? values.mode) as Mode}
          options={translated(modeNames)}
          onPick={(mode) => edit("mode", mode)}
        />
        {inForce("mode", t(modeNames[values.mode as Mode]))}
      </div>
      <div class="pair amounts">
        {Object.entries(amounts).map(([key, { label, unitMs = 1, optional }]) => {
          const present = optional && !values[key] ? "" : String(Number(values[key]) / unitMs);
          return (
            <div key={key}>
              <label class="field">
                {t(label)}
                <input
                  type="number"
                  min={0}
                  step="any"
                  required={!optional}
                  placeholder={optional ? t("No limit") : undefined}
                  value={draft[key] ?? present}
                  onInput={(event) => edit(key, event.currentTarget.value)}
                />
              </label>
              {inForce(key, present || t("No limit"))}
            </div>
          );
        })}
      </div>
      <Line
        label={t("Webhook for notices. Its address is not shown again.")}
        placeholder={String(values[webhook])}
        value={draft[webhook]}
        onChange={(text) => edit(webhook, text.trim() || undefined)}
      />
      {values[webhook] !== "" && (
        <Check
          label={t("Remove the webhook")}
          value={draft[webhook] === ""}
          onChange={(gone) => edit(webhook, gone ? "" : undefined)}
        />
      )}
      <div class="actions">
        <small role="status">{dirty ? t("Not saved yet.") : saved && t("Saved.")}</small>
        <Button kind="primary" type="submit">
          {t("Save")}
        </Button>
      </div>
    </Form>
  );
}
