import type { ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";
import { randomId } from "../api/http";
import type { Plan } from "../api/types";
import { t } from "../i18n";
import { stored } from "../lib/stored";
import { attempt } from "../state/notices";
import { Button } from "../ui/button";
import { FileButton } from "../ui/file-button";
import { Form } from "../ui/form";
import { Modal } from "../ui/modal";
import { type PlanOptions, TaskOptions, withoutUnused } from "./options";
import { Preview } from "./preview";
import { PlanText } from "./text";

interface Props {
  title: string;
  action: string;
  /** What is typed is kept under this name until it has been submitted. */
  keptAs: string;
  /** Takes the text as one message. */
  whole?: boolean;
  /** Fields above the text, and below the options. */
  above?: ComponentChildren;
  children?: ComponentChildren;
  /** What those fields hold. submit gets a new idempotency key whenever this or the plan changes. */
  besides: unknown;
  submit(plan: Plan, key: string): Promise<unknown>;
  onClose(): void;
}

export function PlanDialog({ title, action, keptAs, whole, above, children, besides, submit, onClose }: Props) {
  const text = useMemo(() => stored(`plan:${keptAs}`, ""), []);
  const options = useMemo(() => stored<PlanOptions>(`plan-options:${keptAs}`, {}), []);
  const [unreadable, setUnreadable] = useState<string>();
  const plan: Plan = {
    ...(whole ? { rows: [{ text: text.value }] } : { plan: text.value }),
    ...withoutUnused(options.value),
  };
  const key = useMemo(randomId, [text.value, options.value, whole, JSON.stringify(besides)]);

  async function send() {
    await submit(plan, key);
    text.value = "";
    onClose();
  }

  async function read([file]: File[]) {
    if (!file) return;
    // Windows tools save UTF-16, with a mark that says so.
    const bytes = new Uint8Array(await file.arrayBuffer());
    const encoding = { 255: "utf-16le", 254: "utf-16be" }[bytes[0] ?? 0] ?? "utf-8";
    try {
      text.value = new TextDecoder(encoding, { fatal: true }).decode(bytes);
      setUnreadable(undefined);
    } catch {
      setUnreadable(file.name);
    }
  }

  return (
    <Modal title={title} onClose={onClose}>
      <Form submit={send}>
        <div class="beside">
          <div class="form">
            {above}
            <PlanText text={text} whole={whole} autofocus={!above} />
            {unreadable && (
              <p class="failure" role="alert">
                {t("{0} is not UTF-8 text. Save it as UTF-8, and open it again.", unreadable)}
              </p>
            )}
            <TaskOptions
              options={options.value}
              onChange={(change) => {
                options.value = { ...options.value, ...change };
              }}
            />
            {children}
          </div>
          {text.value.trim() ? (
            <Preview plan={plan} version={[text.value, options.value, whole]} />
          ) : (
            <p class="quiet-text">{t("Its rows are shown here before anything runs.")}</p>
          )}
        </div>
        <div class="actions pinned">
          <FileButton
            icon="file"
            label={t("Open a file")}
            accept=".md,.txt,.json,text/*"
            onPick={(files) => attempt(read(files))}
            worded
          />
          <Button kind="primary" type="submit">
            {action}
          </Button>
        </div>
      </Form>
    </Modal>
  );
}
