import { post } from "../api/http";

export const canPush = "serviceWorker" in navigator && "PushManager" in window;

/** Returns this browser's subscription, once the server has it too: revoking a device drops only the server's copy. */
export async function renewSubscription() {
  const registration = canPush ? await navigator.serviceWorker.getRegistration() : undefined;
  // Another program's worker may cover this path.
  if (registration?.scope !== new URL(".", document.baseURI).href) return null;
  const made = await registration.pushManager.getSubscription();
  if (made) await post("push/subscribe", made);
  return made;
}
