/** Preloaded into a command. Each line on stdin steps that process's `Date.now` by so many ms. */
import { createInterface } from 'node:readline';
import { isMainThread } from 'node:worker_threads';

// The relay's worker threads load this too. They take their time from the main thread, and have no stdin.
if (isMainThread) {
  const getRealNowMs = Date.now;
  let offsetMs = 0;
  Date.now = () => getRealNowMs() + offsetMs;
  createInterface(process.stdin).on('line', (line) => {
    offsetMs += Number(line);
  });
  process.stdin.unref();
}
