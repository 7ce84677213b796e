const TIME_SLICE_MS = 12;

/** Resolves in a new task. It uses a message because timers are clamped, and throttled in hidden tabs. */
export function yieldToEventLoop(): Promise<void> {
  return new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(undefined);
  });
}

/**
 * Returns a function to await between the steps of a long task. It yields to the event loop every `TIME_SLICE_MS`, and
 * throws once `signal` is aborted.
 */
export function createYielder(signal?: AbortSignal): () => Promise<void> {
  let sliceStartMs = performance.now();
  return async () => {
    if (performance.now() - sliceStartMs >= TIME_SLICE_MS) {
      await yieldToEventLoop();
      sliceStartMs = performance.now();
    }
    signal?.throwIfAborted();
  };
}
