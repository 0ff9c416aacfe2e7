import type { NewSession, Plan } from "../api/types";
import { t } from "../i18n";
import { Check, Line } from "../ui/fields";

export type PlanOptions = Pick<Plan, "verify" | "tries" | "commit" | "fresh" | "keepGoing">;

interface Props<T> {
  options: T;
  onChange(change: Partial<T>): void;
}

/** Tries mean nothing without a check. */
export function withoutUnused({ verify, tries, ...rest }: PlanOptions): PlanOptions {
  return verify?.trim() ? { verify: verify.trim(), tries, ...rest } : rest;
}

export function TaskOptions({ options, onChange }: Props<PlanOptions>) {
  const { verify, tries, commit, fresh, keepGoing } = options;
  return (
    <>
      <div class="pair lopsided">
        <Line
          label={t("Check each task with")}
          placeholder="make test"
          value={verify}
          onChange={(verify) => onChange({ verify })}
        />
        <label class="field">
          {t("Repairs at most")}
          <input
            type="number"
            min={0}
            max={100}
            placeholder="3"
            disabled={!verify?.trim()}
            value={tries ?? ""}
            onInput={({ currentTarget: { value } }) => onChange({ tries: value ? Number(value) : undefined })}
          />
        </label>
      </div>
      <Check label={t("Commit each task")} value={commit} onChange={(commit) => onChange({ commit })} />
      <Check label={t("Start each in a new conversation")} value={fresh} onChange={(fresh) => onChange({ fresh })} />
      <Check
        label={t("Set a failed task aside, and keep going")}
        value={keepGoing}
        onChange={(keepGoing) => onChange({ keepGoing })}
      />
    </>
  );
}

/** What SessionOptions has been given, as the server takes it. */
export const tidied = ({ allow, base, ...rest }: NewSession): NewSession => ({
  ...rest,
  allow: allow?.flatMap((rule) => rule.trim() || []),
  base: rest.worktree ? base?.trim() : undefined,
});

export function SessionOptions({ options, onChange }: Props<NewSession>) {
  const { worktree, trust, allow } = options;
  return (
    <>
      <Check label={t("In a new git worktree")} value={worktree} onChange={(worktree) => onChange({ worktree })} />
      <Check
        label={t("Trust this folder's pi extensions, skills and settings")}
        value={trust}
        onChange={(trust) => onChange({ trust })}
      />
      <label class="field">
        {t("Allowed in this session, one rule a line")}
        <textarea
          class="mono"
          rows={2}
          spellcheck={false}
          autocapitalize="off"
          placeholder="git push*"
          value={allow?.join("\n") ?? ""}
          onInput={(event) => onChange({ allow: event.currentTarget.value.split("\n") })}
        />
      </label>
    </>
  );
}
