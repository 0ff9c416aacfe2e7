import { get, post } from "../api/http";

export const canPush = "serviceWorker" in navigator && "PushManager" in window;

export const serverKey = async () => (await get<{ key: string }>("push/key")).key;

const base64url = (bytes: ArrayBuffer | null) =>
  btoa(String.fromCharCode(...new Uint8Array(bytes ?? [])))
    .replaceAll("+", "-")
    .replaceAll("/", "_")
    .replaceAll("=", "");

/** Returns this browser's subscription, once the server has it too: revoking a device drops only the server's copy. */
export async function renewSubscription() {
  const registration = canPush ? await navigator.serviceWorker.getRegistration() : undefined;
  // Another program's worker may cover this path.
  if (registration?.scope !== new URL(".", document.baseURI).href) return null;
  const made = await registration.pushManager.getSubscription();
  if (!made) return null;
  // It was made for another pier at this address, and the push service would refuse this one's messages.
  if (base64url(made.options.applicationServerKey) !== (await serverKey())) {
    await made.unsubscribe();
    return null;
  }
  await post("push/subscribe", made);
  return made;
}
