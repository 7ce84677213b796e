import { useEffect, useState } from 'react';
import * as v from 'valibot';
import { useStore } from 'zustand';
import { createStore } from 'zustand/vanilla';
import { trimTrailingSlashes } from '../../../protocol/request';
import { getErrorMessage } from '../../../util/errors';
import { useUrlParams } from '../../session/url-params';
import { useLiveSource } from '../../sources/live/live-source';

const TIMEOUT_MS = 10_000;

interface PollResult<Body> {
  /** The last valid response. It is out of date while `errorMessage` is set. */
  body?: Body;
  errorMessage?: string;
}

/** Fetches `path` from the relay while the component is mounted, pausing for `intervalMs` between requests. */
export function useRelayJson<Body>(
  path: string,
  schema: v.GenericSchema<unknown, Body>,
  intervalMs: number,
): PollResult<Body> {
  const url = trimTrailingSlashes(useUrlParams().server) + path;
  const { token } = useLiveSource();
  // React renders a store's change at once, and defers a change of component state while the page is busy.
  const [store] = useState(() => createStore<PollResult<Body>>(() => ({})));
  useEffect(() => {
    const controller = new AbortController();
    let timer: ReturnType<typeof setTimeout> | undefined;
    const pollRelay = async () => {
      try {
        const response = await fetch(url, {
          headers: token ? { Authorization: `Bearer ${token}` } : {},
          cache: 'no-store',
          redirect: token ? 'manual' : 'follow',
          signal: AbortSignal.any([controller.signal, AbortSignal.timeout(TIMEOUT_MS)]),
        });
        if (!response.ok) throw new Error(`HTTP ${response.status}`);
        store.setState({ body: v.parse(schema, await response.json()), errorMessage: undefined });
      } catch (error) {
        if (!controller.signal.aborted) store.setState({ errorMessage: getErrorMessage(error) });
      }
      if (!controller.signal.aborted) timer = setTimeout(() => void pollRelay(), intervalMs);
    };
    void pollRelay();
    return () => {
      controller.abort();
      clearTimeout(timer);
    };
  }, [url, token, schema, intervalMs, store]);
  return useStore(store);
}
