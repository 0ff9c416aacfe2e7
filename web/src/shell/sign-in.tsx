import { post } from "../api/http";
import { t } from "../i18n";
import { Banner } from "../ui/banner";
import { Button } from "../ui/button";
import { Form } from "../ui/form";

/** The server's note that the link which led here signed nobody in. It is read once. */
const linkRefused = location.hash === "#link-refused";
if (linkRefused) history.replaceState(null, "", location.pathname + location.search);

export function SignIn() {
  async function signIn(field: (name: string) => string) {
    await post("signin", { token: field("token").trim() });
    location.reload();
  }
  return (
    <main class="sign-in">
      <img src="icon.svg" alt="" width={48} height={48} />
      <h1>{t("Sign in to pier")}</h1>
      {linkRefused && (
        <Banner
          tone="warn"
          title={t("This link no longer works")}
          detail={t("A pairing link works once, and for ten minutes.")}
        />
      )}
      <p>
        {t(
          "Open the link that pier printed, or enter a code: from Settings on a device that is signed in, or from “pier pair”.",
        )}
      </p>
      <Form submit={signIn}>
        <label class="field">
          {t("Code or token")}
          <input
            name="token"
            placeholder="ABCD-EFGH-IJKL"
            autocomplete="off"
            autocapitalize="off"
            autocorrect="off"
            spellcheck={false}
            required
            autofocus
          />
        </label>
        <Button kind="primary" type="submit">
          {t("Sign in")}
        </Button>
      </Form>
    </main>
  );
}
