import { post } from "../api/http";
import { t } from "../i18n";
import { canPush, renewSubscription, serverKey } from "../state/push";
import { useAction } from "../ui/action";
import { Button } from "../ui/button";
import { useLoad } from "../ui/load";

async function turnOn() {
  if ((await Notification.requestPermission()) !== "granted")
    throw new Error(t("The browser does not allow notifications from this page."));
  await navigator.serviceWorker.register("sw.js");
  const { pushManager } = await navigator.serviceWorker.ready;
  const made = await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: await serverKey() });
  try {
    await post("push/subscribe", made);
  } catch (error) {
    await made.unsubscribe(); // or the page would show them as on
    throw error;
  }
}

async function turnOff(made: PushSubscription) {
  await post("push/unsubscribe", { endpoint: made.endpoint });
  await made.unsubscribe();
}

export function Push() {
  const made = useLoad(renewSubscription, []);
  const [busy, run] = useAction();
  if (!canPush)
    return <p class="quiet-text">{t("Notifications need HTTPS. On an iPhone, also add pier to the Home Screen.")}</p>;
  const toggle = () => run(() => (made.value ? turnOff(made.value) : turnOn()).finally(made.reload));
  return (
    <div class="setting">
      <span>{t("Tell this device when a session needs you, parks or is done.")}</span>
      <Button disabled={busy} onClick={toggle}>
        {made.value ? t("Turn off") : t("Turn on")}
      </Button>
    </div>
  );
}
