import { useId } from "preact/hooks";
import { get } from "../api/http";
import type { Branches } from "../api/types";
import { t } from "../i18n";
import { useLoad } from "../ui/load";

/** Where a worktree begins. It offers the branches, and takes any commit. */
export function BaseField({ cwd, base = "", onChange }: { cwd: string; base?: string; onChange(base: string): void }) {
  const list = useId();
  const { value: branches, error } = useLoad((signal) => get<Branches>("branches", { cwd }, signal), [cwd]);
  return (
    <>
      <label class="check base">
        {t("Base")}
        <input
          value={base}
          list={list}
          placeholder={branches?.current ?? t("The folder's present branch")}
          autocomplete="off"
          autocapitalize="off"
          spellcheck={false}
          onInput={(event) => onChange(event.currentTarget.value)}
        />
      </label>
      <datalist id={list}>
        {branches?.names.map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
      {error && <p class="failure">{error}</p>}
    </>
  );
}
