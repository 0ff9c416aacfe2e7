import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { type FilesConflict, randomId } from "../api/http";
import { fromServer, t } from "../i18n";
import { revealed } from "../lib/plain";
import { Button } from "../ui/button";
import { Form } from "../ui/form";

/** For a control that is about to vanish: the keyboard goes on from the review. */
export const backToReview = () => document.querySelector<HTMLElement>(".review")?.focus({ preventScroll: true });

/** What came of an action. It takes the focus from the control that has gone, and so comes into view. */
export function Outcome({ children }: { children: ComponentChildren }) {
  const element = useRef<HTMLDivElement>(null);
  useEffect(() => element.current?.focus(), []);
  return (
    <div ref={element} class="aftermath" tabIndex={-1}>
      {children}
    </div>
  );
}

export function Remarks({ remarks = [] }: { remarks?: string[] }) {
  return (
    <>
      {remarks.map((remark) => (
        <p key={remark} class="remark">
          {revealed(fromServer(remark))}
        </p>
      ))}
    </>
  );
}

export function Named({ names }: { names: string[] }) {
  return (
    <ul class="named" tabIndex={0}>
      {names.map((name, i) => (
        <li key={i}>
          <code>{revealed(name)}</code>
        </li>
      ))}
    </ul>
  );
}

interface ConflictProps extends FilesConflict {
  /** The key is the same each time, so that the agent is asked once. */
  handOver(key: string): Promise<unknown>;
}

export function Conflict({ why, files, handOver }: ConflictProps) {
  const [key] = useState(randomId);
  return (
    <Outcome>
      <Form submit={() => handOver(key)}>
        <p class="sentence">{revealed(why)}</p>
        <Named names={files} />
        <div class="actions">
          <Button kind="primary" type="submit">
            {t("Hand it to the agent")}
          </Button>
        </div>
      </Form>
    </Outcome>
  );
}
