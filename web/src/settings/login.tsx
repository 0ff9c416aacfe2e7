import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { get, messageOf, outcomeUnknown, post, removeIfThere } from "../api/http";
import type { Login, LoginNotice, LoginPrompt } from "../api/types";
import { fromServer, t } from "../i18n";
import { timeLeft } from "../i18n/format";
import { rest } from "../lib/rest";
import { attempt } from "../state/notices";
import { Button } from "../ui/button";
import { CopyButton } from "../ui/copy-button";
import { Form } from "../ui/form";
import { Modal } from "../ui/modal";
import { at } from "./node";

const retryMs = 2000;

const pathOf = ({ id, node = "" }: Login, below = "") => at(node, `logins/${id}${below}`);

/** Follows a login to its end. A phone drops the connection while its owner is at the provider's page, so it keeps trying. */
async function follow(login: Login, signal: AbortSignal, show: (login: Login, trouble?: string) => void) {
  let trouble: string | undefined;
  while (login.state === "running") {
    try {
      // After trouble it does not wait for a change, so that the warning goes at once.
      login = await get<Login>(pathOf(login), { after: trouble ? 0 : login.revision }, signal);
      trouble = undefined;
    } catch (error) {
      if (outcomeUnknown(error)) trouble = messageOf(error);
      else login = { ...login, state: "failed", error: messageOf(error), notices: [], prompt: undefined };
    }
    if (signal.aborted) return;
    show(login, trouble);
    if (trouble) await rest(retryMs);
  }
}

interface Props {
  begun: Login;
  name: string;
  onOver(): void;
  onClose(): void;
}

export function LoginDialog({ begun, name, onOver, onClose }: Props) {
  const [{ login, trouble }, setLatest] = useState<{ login: Login; trouble?: string }>({ login: begun });
  useEffect(() => {
    const shown = new AbortController();
    follow(begun, shown.signal, (login, trouble) => {
      setLatest({ login, trouble });
      if (login.state === "done") onOver();
    });
    return () => shown.abort();
  }, []);

  const { state, prompt, notices = [] } = login;
  // Even between two prompts the focus must stay in the dialog, or what is typed would act as the page's shortcuts.
  const told = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    (told.current?.parentElement?.querySelector("input") ?? told.current)?.focus();
  }, [prompt?.id]);

  function close() {
    if (state === "running") attempt(removeIfThere(pathOf(login)));
    onClose();
  }
  // A prompt takes one answer, so its id makes a repeat harmless.
  const answer = (promptId: string, value: string) => post(pathOf(login, "/answer"), { promptId, value }, promptId);
  const failure = state === "cancelled" ? t("The login was cancelled.") : fromServer(login.error ?? trouble);
  return (
    <Modal title={t("Log in to {0}", name)} onClose={close}>
      <div class="form">
        {login.node && <small>{t("Node {0}", login.node)}</small>}
        <div ref={told} class="form login-notices" role="status" tabIndex={-1}>
          {notices.map((notice, index) => (
            <Notice key={index} {...notice} />
          ))}
          {state === "running" && !prompt && <p class="quiet-text">{t("Waiting for the provider…")}</p>}
          {state === "done" && <p>{t("You are logged in. A session that stopped for want of this can be resumed.")}</p>}
        </div>
        {prompt && <Question key={prompt.id} prompt={prompt} answer={(value) => answer(prompt.id, value)} />}
        {failure && (
          <p class="failure" role="alert">
            {failure}
          </p>
        )}
        <div class="actions">
          {state === "running" && <small>{t("{0} left", timeLeft(login.expiresAt))}</small>}
          <Button kind={state === "done" ? "primary" : undefined} onClick={close}>
            {state === "running" ? t("Cancel") : state === "done" ? t("Done") : t("Close")}
          </Button>
        </div>
      </div>
    </Modal>
  );
}

function Notice({ type, message, code, links = [] }: LoginNotice) {
  return (
    <div>
      {code && (
        <p class="device-code">
          {t("Enter this code on the provider's page:")} <code>{code}</code>
          <CopyButton text={code} />
        </p>
      )}
      {links.map(({ url, label }) => (
        <p key={url} class="login-link">
          <a href={url} target="_blank" rel="noreferrer">
            {label || t("Open {0}", url.split(/[/?#]/)[2] ?? url)}
          </a>
          <CopyButton text={url} />
        </p>
      ))}
      {message && <p class={type === "info" ? "verbatim" : "verbatim quiet-text"}>{message}</p>}
    </div>
  );
}

function Question({ prompt, answer }: { prompt: LoginPrompt; answer(value: string): Promise<unknown> }) {
  const { type, message, placeholder, options = [] } = prompt;
  return (
    <Form submit={(field) => answer(field("answer"))}>
      {type === "select" ? (
        <fieldset class="form">
          <legend class="verbatim">{message}</legend>
          {options.map(({ id, label, description }, index) => (
            <label key={id} class="check">
              <input type="radio" name="answer" value={id} defaultChecked={!index} />
              <span>
                {label} <small>{description}</small>
              </span>
            </label>
          ))}
        </fieldset>
      ) : (
        <label class="field verbatim">
          {message}
          <input
            name="answer"
            type={(type === "secret" ? "password" : "text") as "text"}
            placeholder={placeholder}
            required={type === "manual_code"}
            autocomplete="off"
            autocapitalize="off"
            spellcheck={false}
          />
        </label>
      )}
      {type === "manual_code" && (
        <small>{t("If signing in ends on a page that does not load, paste that page's address here.")}</small>
      )}
      <Button kind="primary" type="submit">
        {t("Go on")}
      </Button>
    </Form>
  );
}
