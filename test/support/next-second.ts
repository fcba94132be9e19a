import { setTimeout as sleep } from 'node:timers/promises';

/** Until the clock shows another second. One timer will not do, as it can fire a millisecond early by that clock. */
export async function nextSecond() {
  const end = (Math.floor(Date.now() / 1000) + 1) * 1000;
  while (Date.now() < end) await sleep(end - Date.now());
}
