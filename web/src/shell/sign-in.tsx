import { post } from "../api/http";
import { t } from "../i18n";
import { Button } from "../ui/button";
import { Form } from "../ui/form";

export function SignIn() {
  async function signIn(field: (name: string) => string) {
    await post("signin", { token: field("token").trim() });
    location.reload();
  }
  return (
    <main class="sign-in">
      <img src="icon.svg" alt="" width={48} height={48} />
      <h1>{t("Sign in to pier")}</h1>
      <p>{t("Open the link that pier printed, or run “pier pair” and enter its code here.")}</p>
      <Form submit={signIn}>
        <label class="field">
          {t("Code or token")}
          <input name="token" type="password" autocomplete="off" required autofocus />
        </label>
        <Button kind="primary" type="submit">
          {t("Sign in")}
        </Button>
      </Form>
    </main>
  );
}
