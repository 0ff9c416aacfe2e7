import type { Signal } from "@preact/signals";
import { t } from "../i18n";
import { Button } from "../ui/button";

// A browser lays out all of a text area at once, which takes seconds for megabytes.
const editableLength = 1 << 20;

interface Props {
  text: Signal<string>;
  /** The text is one message. */
  whole: boolean | undefined;
  autofocus: boolean;
}

export function PlanText({ text, whole, autofocus }: Props) {
  const replace = (value: string) => {
    text.value = value;
  };
  if (text.value.length > editableLength) {
    return (
      <p>
        {t("This text is too long to edit here.")} <Button onClick={() => replace("")}>{t("Start over")}</Button>
      </p>
    );
  }
  return (
    <label class="field">
      {whole ? t("Message") : t("The plan: a list, check boxes, a heading for each task, or stories in JSON")}
      <textarea
        class="plan"
        autofocus={autofocus}
        required
        placeholder={whole ? "" : "- Fix the failing test\n- Update the changelog"}
        value={text.value}
        onInput={(event) => replace(event.currentTarget.value)}
      />
    </label>
  );
}
