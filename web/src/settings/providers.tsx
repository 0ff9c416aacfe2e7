import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { get, post, randomId } from "../api/http";
import type { Login, LoginList, Provider, ProviderList } from "../api/types";
import { t } from "../i18n";
import { attempt } from "../state/notices";
import { refreshInfo } from "../state/server";
import { useAction } from "../ui/action";
import { Banner } from "../ui/banner";
import { Button } from "../ui/button";
import { Line } from "../ui/fields";
import { focus } from "../ui/focus";
import { Form } from "../ui/form";
import { Await, useLoad } from "../ui/load";
import { Modal } from "../ui/modal";
import { LoginDialog } from "./login";
import { at } from "./node";

export function Providers({ node }: { node: string }) {
  const list = useLoad((signal) => get<ProviderList>(at(node, "providers"), {}, signal), []);
  const [login, setLogin] = useState<Login>();
  const [leaving, setLeaving] = useState<Provider>();
  const [search, setSearch] = useState("");
  const [, run] = useAction();
  useEffect(() => {
    attempt(get<LoginList>(at(node, "logins")).then(({ logins }) => setLogin((begun) => begun ?? logins[0])));
  }, []);

  // A provider changes lists as it logs in or out, and the button that had the focus is then gone.
  const lastAsked = useRef<string>(undefined);
  lastAsked.current = login?.provider ?? leaving?.id ?? lastAsked.current;
  useLayoutEffect(() => {
    if (lastAsked.current && document.activeElement === document.body)
      focus(`[data-provider="${CSS.escape(lastAsked.current)}"] button`);
  }, [list.value, login, leaving]);

  function changed() {
    list.reload();
    refreshInfo();
  }
  const logIn = (provider: string, method: string) =>
    run(async () => setLogin(await post<Login>(at(node, "logins"), { provider, method }, randomId())));
  async function logOut({ id }: Provider) {
    await post(at(node, "logout"), { provider: id });
    setLeaving(undefined);
    changed();
  }

  const items = (providers: Provider[]) => (
    <ul class="items providers">
      {providers.map((provider) => (
        <li key={provider.id} data-provider={provider.id}>
          <div>
            <p>{provider.name}</p>
            <small>{standing(provider)}</small>
          </div>
          <fieldset class="actions" aria-label={provider.name}>
            {provider.methods.map(({ type, name }) => (
              <Button key={type} title={name} onClick={() => logIn(provider.id, type)}>
                {type === "oauth" ? t("Sign in") : t("Enter a key")}
              </Button>
            ))}
            {provider.source === "stored" && <Button onClick={() => setLeaving(provider)}>{t("Log out")}</Button>}
          </fieldset>
        </li>
      ))}
    </ul>
  );
  const nameOf = (id: string) => list.value?.providers.find((provider) => provider.id === id)?.name ?? id;
  return (
    <>
      <Await loaded={list}>
        {({ providers, problem }) => {
          const others = providers.filter((provider) => !isInUse(provider));
          const found = others.filter(({ id, name }) => `${id} ${name}`.toLowerCase().includes(search.toLowerCase()));
          // Sign-ins come first: they are few, and what most people look for.
          found.sort((a, b) => Number(hasSignIn(b)) - Number(hasSignIn(a)));
          return (
            <>
              {problem && <Banner tone="warn" title={t("Something is amiss")} detail={problem} />}
              {others.length < providers.length && <h2>{t("In use")}</h2>}
              {items(providers.filter(isInUse))}
              <h2>{t("Log in to a provider")}</h2>
              <Line label={t("Find a provider")} value={search} onChange={setSearch} />
              {items(found)}
              {found.length === 0 && <p class="placeholder">{t("No provider matches.")}</p>}
            </>
          );
        }}
      </Await>
      {login && (
        <LoginDialog
          key={login.id}
          begun={login}
          name={nameOf(login.provider)}
          onOver={changed}
          onClose={() => setLogin(undefined)}
        />
      )}
      {leaving && (
        <Modal title={t("Log out of {0}?", leaving.name)} onClose={() => setLeaving(undefined)}>
          <Form submit={() => logOut(leaving)}>
            <p>{t("pi forgets this login, also in the terminal. Sessions that use it will stop.")}</p>
            <div class="actions">
              <Button kind="primary" type="submit">
                {t("Log out")}
              </Button>
            </div>
          </Form>
        </Modal>
      )}
    </>
  );
}

const isInUse = ({ ready, source }: Provider) => ready || source === "stored";
const hasSignIn = ({ methods }: Provider) => methods.some(({ type }) => type === "oauth");

function standing({ id, ready, source = "", models }: Provider) {
  if (!ready) return source === "stored" ? t("The stored login does not work. Log in again.") : id;
  const origin =
    source === "stored" ? t("Logged in") : t("Set by {0}", source === "fallback" ? t("an extension") : source);
  return `${origin} · ${t("{0} model|models", models)}`;
}
