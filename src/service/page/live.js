/** Keeping the page up to date. */

import { call } from "./api.js";
import { parameter } from "./route.js";

/** The service sends something at least every 15 seconds. */
const LONGEST_SILENCE = 25_000;
const SHORTEST_PAUSE = 300;
const RETRY_PAUSE = 1000;

/** @type {(milliseconds: number) => Promise<void>} */
const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

let wake = () => {};

/** Ends the present wait for news. */
export const refreshSoon = () => wake();

/**
 * Opens the stream of events, refreshes, and waits for anything at all to arrive. Then it hangs up and starts again.
 * So nothing is missed, however long the service was away, and a busy store costs the page no more than a quiet one.
 * @param {() => Promise<void>} refresh
 * @param {(error: unknown) => void} fail
 */
export async function follow(refresh, fail) {
  // A browser has only six connections to a service, which tabs in the background must not keep.
  document.addEventListener("visibilitychange", refreshSoon);
  for (;;) {
    while (document.hidden) await sleep(SHORTEST_PAUSE);
    const [hangUp, start] = [new AbortController(), performance.now()];
    const signal = AbortSignal.any([hangUp.signal, AbortSignal.timeout(LONGEST_SILENCE)]);
    const woken = new Promise((resolve) => {
      wake = () => resolve(null);
    });
    try {
      const response = await call("events", { as: parameter("as") }, { signal });
      const news = untilNews(response).finally(() => hangUp.abort());
      await refresh();
      // The page keeps the service busy for at most a quarter of the time.
      const pause = Math.min(LONGEST_SILENCE, 3 * (performance.now() - start));
      await Promise.race([woken, Promise.all([news, sleep(Math.max(SHORTEST_PAUSE, pause))])]);
    } catch (error) {
      fail(error);
      await Promise.race([woken, sleep(RETRY_PAUSE)]);
    }
    hangUp.abort();
  }
}

/** Ends when anything follows the stream's first event, or when the stream ends. @param {Response} response */
async function untilNews(response) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  for (let text = ""; !/\n\n./s.test(text); ) {
    const chunk = await reader?.read().catch(() => undefined);
    if (!chunk || chunk.done) return;
    text += chunk.value;
  }
}
