// Shows push messages. It caches nothing: without its server the page has nothing to show.
const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));

worker.addEventListener("install", () => worker.skipWaiting());

worker.addEventListener("push", (event) => {
  /** @type {{ sessionId: string, title: string, body: string, at: string }} */
  const { sessionId, title, body, at } = event.data?.json() ?? {};
  const url = new URL(`./?${new URLSearchParams({ session: sessionId })}`, worker.registration.scope).href;
  // A session's latest news replaces its earlier news, and still alerts. So it could change under a finger,
  // and has no button that approves. It is dated, as a push service may have held it for hours.
  const options = { body, tag: url, renotify: true, timestamp: Date.parse(at), icon: "icon-192.png", data: url };
  event.waitUntil(worker.registration.showNotification(title, options));
});

worker.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(show(event.notification.data));
});

/** @param {string} url */
async function show(url) {
  const tabs = await worker.clients.matchAll({ type: "window", includeUncontrolled: true });
  await (tabs.find((tab) => tab.url === url)?.focus() ?? worker.clients.openWindow(url));
}
